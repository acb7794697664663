#include "files/file.h"

#include "base/bytes.h"
#include "core/quota.h"
#include "core/words.h"
#include "files/epoll.h"
#include "files/lock.h"

struct descriptor_table descriptors;

// These share the table's memory, and have its capacity.
static struct descriptor *saved_slots;  // As they were at the checkpoint.
static uint32_t *changed_fds;
static uint64_t *open_bits;

static size_t changed_count, saved_reach;
static uint64_t saved_limit;

struct file *file_new(const struct file_kind *kind, struct inode *inode, int flags) {
  struct file *file = kept_allocate(sizeof *file);
  int mode = flags & O_PATH ? O_ACCMODE : flags & O_ACCMODE;
  *file = (struct file){
      .kind = kind,
      .inode = inode,
      .flags = flags,
      .real_fd = -1,
      .can_read = mode == O_RDONLY || mode == O_RDWR,
      .can_write = mode == O_WRONLY || mode == O_RDWR,
      .is_saved = is_past_checkpoint,
  };
  return file;
}

// A file from before the checkpoint may be freed too: the journal has all of it.
void file_release(struct file *file) {
  file_touch(file);
  if (--file->references) return;
  if (file->inode && file->inode->watches) epoll_forget_file(file);
  if (file->inode && file->inode->locks) lock_release(file->inode, file);
  if (file->kind->release) file->kind->release(file);
  run_free(file, sizeof *file);
}

static size_t table_bytes(size_t capacity) {
  return round_up(capacity * (2 * sizeof *saved_slots + sizeof *changed_fds) + capacity / 8,
                  PAGE_BYTES);
}

__attribute__((noinline)) static void grow_table(size_t fd) {
  if (fd >= QUOTA_DESCRIPTORS)
    bail(WHY_QUOTA, "the run exceeds the quota of %d descriptors", QUOTA_DESCRIPTORS);
  size_t old = descriptors.capacity, capacity = PAGE_BYTES / sizeof(struct descriptor);
  while (capacity <= fd) capacity *= 2;
  struct descriptor *slots = memory_map(table_bytes(capacity));
  uint32_t *changed = (uint32_t *)(slots + 2 * capacity);
  uint64_t *bits = (uint64_t *)(changed + capacity);
  words_copy(slots, descriptors.slots, old * sizeof *slots);
  words_copy(slots + capacity, saved_slots, old * sizeof *slots);
  words_copy(changed, changed_fds, old * sizeof *changed);
  words_copy(bits, open_bits, old / 8);
  if (old) host_unmap(descriptors.slots, table_bytes(old));
  descriptors.slots = slots;
  descriptors.capacity = capacity;
  saved_slots = slots + capacity;
  changed_fds = changed;
  open_bits = bits;
}

__attribute__((noinline)) static void extend_reach(size_t fd) {
  if (fd >= descriptors.capacity) grow_table(fd);
  if (!descriptors.reach) descriptors.reach = PAGE_BYTES / sizeof(struct descriptor);
  while (descriptors.reach <= fd) descriptors.reach *= 2;
}

static inline struct descriptor *slot_to_change(size_t fd) {
  if (fd >= descriptors.reach) extend_reach(fd);
  struct descriptor *slot = &descriptors.slots[fd];
  if (!slot->is_changed) changed_fds[changed_count++] = fd;
  slot->is_changed = true;
  return slot;
}

static inline void mark_open(size_t fd, bool is_open) {
  open_bits[fd / 64] = (open_bits[fd / 64] & ~(1UL << fd % 64)) | (uint64_t)is_open << fd % 64;
}

int descriptor_lowest_free(int lowest) {
  size_t fd = lowest;
  for (; fd < descriptors.capacity; fd = round_down(fd, 64) + 64) {
    uint64_t free_bits = ~open_bits[fd / 64] >> fd % 64;
    if (free_bits) return (int)fd + __builtin_ctzl(free_bits);
  }
  return (int)fd;
}

size_t descriptor_count(void) {
  size_t count = 0;
  for (size_t i = 0; i < descriptors.capacity / 64; i++) count += __builtin_popcountl(open_bits[i]);
  return count;
}

int descriptor_next_free(int lowest) {
  int fd = descriptor_lowest_free(lowest);
  if ((uint64_t)fd >= descriptors.limit) fail(EMFILE);
  return fd;
}

static void drop(struct file *file) {
  if (file->inode && file->inode->locks && !(file->flags & O_PATH)) lock_release(file->inode, NULL);
  file_release(file);
}

int descriptor_install(int fd, struct file *file, bool closes_on_exec) {
  struct descriptor *slot = slot_to_change(fd);
  struct file *old = slot->file;
  file_retain(file);
  slot->file = file;
  slot->closes_on_exec = closes_on_exec;
  mark_open(fd, true);
  if (old) drop(old);
  return fd;
}

void descriptor_set_close_on_exec(int fd, bool closes_on_exec) {
  slot_to_change(fd)->closes_on_exec = closes_on_exec;
}

void descriptor_close(int fd) {
  struct descriptor *slot = slot_to_change(fd);
  struct file *file = slot->file;
  slot->file = NULL;
  mark_open(fd, false);
  drop(file);
}

void descriptor_table_pass_fork(void) {
  for (size_t fd = 0; fd < descriptors.capacity; fd++) {
    struct file *file = descriptors.slots[fd].file;
    if (!file) continue;
    file_retain(file);
    if (file->inode && file->inode->locks) lock_pass_fork(file->inode);
  }
}

void descriptor_table_checkpoint(void) {
  for (; changed_count; changed_count--) {
    size_t fd = changed_fds[changed_count - 1];
    descriptors.slots[fd].is_changed = false;
    saved_slots[fd] = descriptors.slots[fd];
  }
  saved_limit = descriptors.limit;
  saved_reach = descriptors.reach;
}

void descriptor_table_rewind(void) {
  for (; changed_count; changed_count--) {
    size_t fd = changed_fds[changed_count - 1];
    descriptors.slots[fd] = saved_slots[fd];
    mark_open(fd, saved_slots[fd].file);
  }
  descriptors.limit = saved_limit;
  descriptors.reach = saved_reach;
}
