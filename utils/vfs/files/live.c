#include "files/live.h"

#include <linux/magic.h>
#include <poll.h>
#include <unistd.h>

#include "base/bytes.h"
#include "core/quota.h"
#include "files/made_up.h"
#include "tree/disk.h"
#include "tree/mount.h"
#include "tree/proc.h"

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

struct file *live_open(struct inode *inode, int flags) {
  const struct file_kind *made_up = made_up_kind(inode);
  if (made_up && (!inode->disk || (flags & O_ACCMODE) == O_RDONLY))
    return file_new(made_up, inode, flags);
  const char *path = inode->disk->path;
  // Reading these takes their data away from other readers.
  bool is_consumed = string_equal(path, "/proc/kmsg") || inode->mount->info.f_type == TRACEFS_MAGIC;
  if ((flags & O_ACCMODE) != O_RDONLY || is_consumed) bail(WHY_DEVICE, "the run opens %s", path);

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
