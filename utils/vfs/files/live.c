#include "files/live.h"

#include <linux/magic.h>
#include <poll.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/text.h"
#include "core/quota.h"
#include "files/backing.h"
#include "tree/disk.h"
#include "tree/mount.h"
#include "tree/proc.h"

enum { FIRST_MAPS_BYTES = 32 << 10, NAME_BYTES = 16 };

// The real descriptors. Those of start-up come first, and stay open for the next run.
static int open_fds[2 * QUOTA_KERNEL_FILES];
static size_t open_count, early_count;

static long live_read(struct file *file, struct io *io) {
  if (vfs_phase != VFS_SET_UP && proc_is_own(file->inode, "status"))
    bail(WHY_SELF_VIEW, "/proc/self/status would describe the worker");
  long result = io_through_kernel(SYS_pread64, file->real_fd, io);
  if (result == -EAGAIN || result == -ESPIPE)
    bail(WHY_OUTSIDE, "%s is a stream", file->inode->disk->path);
  return result;
}

static long live_seek(struct file *file, off_t offset, int whence) {
  if (whence == SEEK_CUR) kernel(SYS_lseek, file->real_fd, file->offset, SEEK_SET);
  long position = kernel(SYS_lseek, file->real_fd, offset, whence);
  return position < 0 ? position : file_set_offset(file, position);
}

static unsigned live_poll(struct file *file) {
  struct pollfd request = {.fd = file->real_fd, .events = POLLIN | POLLOUT | POLLPRI | POLLRDNORM};
  kernel(SYS_poll, &request, 1, 0);
  return (unsigned short)request.revents;
}

static void live_release(struct file *file) {
  for (size_t i = early_count; i < open_count; i++) {
    if (open_fds[i] != file->real_fd) continue;
    kernel(SYS_close, file->real_fd);
    open_fds[i] = open_fds[--open_count];
  }
}

static const struct file_kind live_kind = {
    .read = live_read, .seek = live_seek, .poll = live_poll, .release = live_release};

// /proc/self/maps, as it was when reading began.
struct text {
  size_t bytes, capacity;
  bool is_early;
  char data[];
};

static void maps_release(struct file *file) {
  struct text *text = file->text;
  if (text && !(text->is_early && is_past_checkpoint))
    run_free(text, sizeof *text + text->capacity);
  file->text = NULL;
}

static void describe_mappings(struct file *file) {
  if (backing_is_any_in_use()) bail(WHY_SELF_VIEW, "/proc/self/maps would misname a mapped file");
  file_touch(file);
  for (size_t bytes = FIRST_MAPS_BYTES; bytes <= QUOTA_MAPS_BYTES; bytes *= 4) {
    maps_release(file);
    struct text *text = file->text = kept_allocate(bytes);
    *text = (struct text){.capacity = bytes - sizeof *text, .is_early = !is_past_checkpoint};
    has_reached_kernel = true;
    text->bytes = host_describe_mappings(text->data, text->capacity);
    if (text->bytes && text->bytes < text->capacity) return;
  }
  maps_release(file);
  bail(WHY_SELF_VIEW, "/proc/self/maps would describe the worker");
}

// The kernel finishes the line that it has begun, and then adds the whole lines that fit a page.
static size_t end_of_batch(const struct text *text, size_t start) {
  while (start && start < text->bytes && text->data[start - 1] != '\n') start++;
  size_t end = min_size(start + PAGE_BYTES - 1, text->bytes);
  while (end > start && text->data[end - 1] != '\n') end--;
  return end > start ? end : text->bytes;
}

static long maps_read(struct file *file, struct io *io) {
  if (!file->text || !io->position) describe_mappings(file);
  const struct text *text = file->text;
  size_t start = min_size(io->position, text->bytes);
  size_t bytes = min_size(io->left, end_of_batch(text, start) - start);
  size_t moved = io_put(io, text->data + start, bytes);
  io->position += (off_t)moved;
  return moved < bytes ? io_faulted(moved) : (long)moved;
}

static long text_seek(struct file *file, off_t offset, int whence) {
  if (whence == SEEK_CUR) offset = (off_t)((size_t)offset + file->offset);
  return whence > SEEK_CUR || offset < 0 ? -EINVAL : file_set_offset(file, offset);
}

static const struct file_kind maps_kind = {
    .read = maps_read, .seek = text_seek, .release = maps_release};

// /proc/self/task/ID/comm, through which libc names another thread.
static int named_thread(const struct file *file) {
  int id = proc_thread_of(file->inode->name->folder);
  if (!host_thread_name(id)) fail(ESRCH);
  return id;
}

static long name_read(struct file *file, struct io *io) {
  char line[NAME_BYTES + 1];
  size_t length = text_format(line, sizeof line, "%s\n", host_thread_name(named_thread(file)));
  size_t start = min_size(io->position, length), bytes = min_size(io->left, length - start);
  if (io_put(io, line + start, bytes) < bytes) return -EFAULT;
  io->position += (off_t)bytes;
  return (long)bytes;
}

static long name_write(struct file *file, struct io *io) {
  char name[NAME_BYTES];
  size_t given = io->left, bytes = min_size(given, sizeof name - 1);
  if (io_get(io, name, bytes) < bytes) return -EFAULT;
  host_rename_thread(named_thread(file), name, bytes);
  return (long)given;
}

static const struct file_kind name_kind = {.read = name_read, .write = name_write, .seek = text_seek};

struct file *live_open(struct inode *inode, int flags) {
  if (!inode->disk) return file_new(&name_kind, inode, flags);
  const char *path = inode->disk->path;
  // Reading these takes their data away from other readers.
  bool is_consumed = string_equal(path, "/proc/kmsg") || inode->mount->info.f_type == TRACEFS_MAGIC;
  if ((flags & O_ACCMODE) != O_RDONLY || is_consumed) bail(WHY_DEVICE, "the run opens %s", path);
  if (proc_is_own(inode, "maps")) return file_new(&maps_kind, inode, flags);
  if (open_count - early_count == QUOTA_KERNEL_FILES)
    bail(WHY_QUOTA, "the run exceeds the quota of %d open kernel files", QUOTA_KERNEL_FILES);
  struct file *file = file_new(&live_kind, inode, flags);
  long fd = kernel(SYS_open, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (fd == -EMFILE) bail(WHY_QUOTA, "no descriptor is left for the VFS");
  if (fd < 0) fail((int)-fd);
  file->real_fd = open_fds[open_count++] = disk_make_private(fd);
  return file;
}

void live_checkpoint(void) { early_count = open_count; }

void live_rewind(void) {
  while (open_count > early_count) kernel(SYS_close, open_fds[--open_count]);
}
