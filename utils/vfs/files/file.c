#include "files/file.h"

#include "base/bytes.h"
#include "core/quota.h"
#include "core/words.h"
#include "files/epoll.h"
#include "files/lock.h"

struct descriptor_table descriptors;

// The second half of the table's memory holds the slots as they were at the checkpoint.
static struct descriptor *saved_slots;
static uint64_t saved_limit;
static size_t first_changed = SIZE_MAX, end_of_changed;
static int first_free;  // No free number is lower.

struct file *file_new(const struct file_kind *kind, struct inode *inode, int flags) {
  struct file *file = run_allocate(sizeof *file);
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

static void grow_table(size_t fd) {
  if (fd >= QUOTA_DESCRIPTORS)
    bail(WHY_QUOTA, "the run exceeds the quota of %d descriptors", QUOTA_DESCRIPTORS);
  size_t capacity = PAGE_BYTES / sizeof(struct descriptor);
  while (capacity <= fd) capacity *= 2;
  struct descriptor *slots = memory_map(2 * capacity * sizeof *slots);
  size_t old_bytes = descriptors.capacity * sizeof *slots;
  words_copy(slots, descriptors.slots, old_bytes);
  words_copy(slots + capacity, saved_slots, old_bytes);
  if (old_bytes) host_unmap(descriptors.slots, 2 * old_bytes);
  descriptors.slots = slots;
  descriptors.capacity = capacity;
  saved_slots = slots + capacity;
}

static struct descriptor *slot_to_change(size_t fd) {
  if (fd >= descriptors.capacity) grow_table(fd);
  first_changed = min_size(first_changed, fd);
  end_of_changed = max_size(end_of_changed, fd + 1);
  return &descriptors.slots[fd];
}

int descriptor_lowest_free(int lowest) {
  while (descriptor_find(first_free)) first_free++;
  int fd = lowest > first_free ? lowest : first_free;
  while (descriptor_find(fd)) fd++;
  return fd;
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
  *slot = (struct descriptor){file, closes_on_exec};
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
  if (fd < first_free) first_free = fd;
  drop(file);
}

static void copy_changed(struct descriptor *to, const struct descriptor *from) {
  for (size_t fd = first_changed; fd < end_of_changed; fd++) to[fd] = from[fd];
  first_changed = SIZE_MAX;
  end_of_changed = 0;
}

void descriptor_table_checkpoint(void) {
  copy_changed(saved_slots, descriptors.slots);
  saved_limit = descriptors.limit;
}

void descriptor_table_rewind(void) {
  copy_changed(descriptors.slots, saved_slots);
  descriptors.limit = saved_limit;
  first_free = 0;
}
