#include "files/mapping.h"

#include <sys/mman.h>
#include <sys/statvfs.h>

#include "base/bytes.h"
#include "base/text.h"
#include "core/quota.h"
#include "files/device.h"
#include "files/real.h"
#include "files/regular.h"
#include "tree/disk.h"
#include "tree/entry.h"
#include "tree/mount.h"

enum { KEPT_BACKING_BYTES = 1 << 20 };

// Two descriptors, because mprotect remembers whether the mapped one allowed writing.
struct backing {
  int writable_fd, read_only_fd;
  off_t largest_bytes;    // Since it was last emptied.
  size_t written_bytes;   // In this run.
  bool holds_only_input;  // So the next input can overwrite it, and keep its pages.
};

static struct backing backings[QUOTA_MAPPED_FILES];
static size_t made_count, used_count;

static void make_backing(struct backing *backing) {
  long fd = kernel(SYS_memfd_create, "vfs", MFD_CLOEXEC);
  if (fd < 0) bail(WHY_SYSTEM, "cannot create a memfd (errno %ld)", -fd);
  fd = disk_make_private(fd);
  char path[32];
  text_format(path, sizeof path, "/proc/self/fd/%ld", fd);
  long second = kernel(SYS_open, path, O_RDONLY | O_CLOEXEC);
  if (second < 0) {
    kernel(SYS_close, fd);
    bail(WHY_SYSTEM, "cannot reopen a memfd (errno %ld)", -second);
  }
  *backing = (struct backing){.writable_fd = (int)fd, .read_only_fd = disk_make_private(second)};
}

static void set_size(struct backing *backing, off_t bytes) {
  if (kernel(SYS_ftruncate, backing->writable_fd, bytes))
    bail(WHY_MAPPING, "cannot resize a mapped file");
  backing->largest_bytes = (off_t)max_size(backing->largest_bytes, bytes);
}

static void empty(struct backing *backing) {
  if (backing->largest_bytes) kernel(SYS_ftruncate, backing->writable_fd, 0);
  backing->largest_bytes = 0;
}

static void store(struct backing *backing, const uint8_t *from, size_t bytes, off_t position) {
  backing->largest_bytes = (off_t)max_size(backing->largest_bytes, position + bytes);
  if (kernel(SYS_pwrite64, backing->writable_fd, from, bytes, position) != (long)bytes)
    bail(WHY_MEMORY_LIMIT, "no memory is left for a mapped file");
}

static void fill(struct backing *backing, const struct inode *inode) {
  const struct content *content = &inode->content;
  if (content->base_bytes > QUOTA_RUN_BYTES)
    bail(WHY_QUOTA, "the run maps a large file for writing");
  bool is_input =
      inode == &input_inode && !content->pages.root && content->base_bytes == inode->st.st_size;
  if (!is_input || !backing->holds_only_input) empty(backing);
  backing->holds_only_input = false;
  backing->written_bytes = 0;
  if (is_input) {
    store(backing, input_data, content->base_bytes, 0);
  } else {
    for (uint64_t i = 0; (i = regular_next_data(inode, i)) != PAGE_MAP_END; i++) {
      size_t bytes;
      const uint8_t *page = regular_page(inode, i, &bytes);
      off_t position = (off_t)(i * PAGE_BYTES);
      store(backing, page, min_size(bytes, inode->st.st_size - position), position);
    }
  }
  if (backing->largest_bytes != inode->st.st_size) set_size(backing, inode->st.st_size);
  backing->largest_bytes = inode->st.st_size;
  backing->holds_only_input = is_input;
}

static void move_to_backing(struct inode *inode) {
  require_run();
  if (inode->content.is_mapped_from_disk)
    bail(WHY_MAPPING, "the run maps a mapped file for writing");
  if (used_count == QUOTA_MAPPED_FILES)
    bail(WHY_QUOTA, "the run exceeds the quota of %d mapped files", QUOTA_MAPPED_FILES);
  struct backing *backing = &backings[used_count];
  if (used_count == made_count) {
    make_backing(backing);
    made_count++;
  }
  used_count++;
  fill(backing, inode);
  inode_touch(inode);
  inode->content.backing = backing;
}

static bool is_as_on_disk(const struct inode *inode) {
  const struct content *content = &inode->content;
  return inode->disk && !content->backing && !content->pages.root &&
         content->base_bytes == inode->disk->bytes && inode->st.st_size == inode->disk->bytes;
}

// A mapping of the real file would not show what the run writes later.
static bool is_likely_to_change(const struct inode *inode) {
  return inode->name->uses >> CONTROL_FILE_WRITTEN & 1 && !inode->content.is_mapped_from_disk;
}

long mapping_descriptor(const struct call *call) {
  struct file *file = file_at(call->arg[0]);
  long protection = call->arg[1];
  bool is_shared = (call->arg[2] & MAP_TYPE) != MAP_PRIVATE;
  struct inode *inode = file_inode(file);
  if (!file->can_read || (is_shared && protection & PROT_WRITE && !file->can_write)) return -EACCES;
  if (protection & PROT_EXEC && inode->mount->info.f_flags & ST_NOEXEC) return -EPERM;
  if (file->kind == &zero_kind && !is_shared) return disk_descriptor(inode->disk);
  if (file->kind == &zero_kind || file->real_fd >= 0) bail(WHY_DEVICE, "the run maps a device");
  if (file->kind != &regular_kind) return -ENODEV;
  bool may_write = is_shared && file->can_write;
  if (may_write && inode->content.seals & (F_SEAL_WRITE | F_SEAL_FUTURE_WRITE)) {
    if (protection & PROT_WRITE) return -EPERM;
    may_write = false;
  }
  if (!may_write && is_as_on_disk(inode) && !is_likely_to_change(inode)) {
    int fd = disk_descriptor(inode->disk);
    inode_touch(inode);
    inode->content.is_mapped_from_disk = true;
    return fd;
  }
  if (!inode->content.backing) move_to_backing(inode);
  struct backing *backing = inode->content.backing;
  backing->holds_only_input &= !may_write;
  inode->content.is_mapped_for_writing |= may_write;
  return may_write ? backing->writable_fd : backing->read_only_fd;
}

long mapping_transfer(const struct inode *inode, long number, struct io *io) {
  struct backing *backing = inode->content.backing;
  if (number == SYS_pwrite64) {
    backing->holds_only_input = false;
    backing->written_bytes += io->left;
    if (backing->written_bytes > QUOTA_RUN_BYTES)
      bail(WHY_QUOTA, "writes to a mapped file exceed the quota");
    backing->largest_bytes = (off_t)max_size(backing->largest_bytes, io->position + io->left);
  }
  return real_transfer(number, backing->writable_fd, io);
}

void mapping_resize(const struct inode *inode, off_t bytes) {
  inode->content.backing->holds_only_input = false;
  set_size(inode->content.backing, bytes);
}

void mapping_rewind(void) {
  for (; used_count; used_count--)
    if (backings[used_count - 1].largest_bytes > KEPT_BACKING_BYTES)
      empty(&backings[used_count - 1]);
}
