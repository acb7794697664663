// File sizes, and advice to a disk that the overlay never reaches.

#include <unistd.h>

#include "calls/calls.h"
#include "files/folder.h"
#include "files/pipe.h"

#include "files/regular.h"
#include "tree/access.h"
#include "tree/disk.h"
#include "tree/path.h"

long sys_truncate(const struct call *c) {
  if (c->arg[1] < 0) return -EINVAL;
  struct inode *inode = path_inode(AT_FDCWD, c->arg[0], PATH_FOLLOW);
  if (!inode_is_regular(inode)) return inode_is_folder(inode) ? -EISDIR : -EINVAL;
  access_require_overlay(inode);
  entry_note_use(inode->name, CONTROL_FILE_WRITTEN);
  access_require(inode, W_OK);
  if (inode->disk && disk_is_running(inode->disk)) return -ETXTBSY;
  regular_truncate(inode, c->arg[1]);
  return 0;
}

long sys_ftruncate(const struct call *c) {
  if (c->arg[1] < 0) return -EINVAL;
  const struct file *file = file_at(c->arg[0]);
  if (!inode_is_regular(file_inode(file)) || !file->can_write) return -EINVAL;
  regular_truncate(file->inode, c->arg[1]);
  return 0;
}

long sys_fallocate(const struct call *c) {
  const struct file *file = file_at(c->arg[0]);
  int mode = c->arg[1];
  if (c->arg[2] < 0 || c->arg[3] <= 0) return -EINVAL;
  if (mode & ~(FALLOC_FL_KEEP_SIZE | FALLOC_FL_PUNCH_HOLE))
    bail(WHY_CALL, "fallocate has mode %x", mode);
  if (mode == FALLOC_FL_PUNCH_HOLE) return -EOPNOTSUPP;
  if (!file->can_write) return -EBADF;
  if (!inode_is_regular(file_inode(file))) return file->kind == &pipe_kind ? -ESPIPE : -ENODEV;
  return regular_allocate(file->inode, mode, c->arg[2], c->arg[3]);
}

long sys_fsync(const struct call *c) {
  const struct file *file = file_at(c->arg[0]);
  if (file->real_fd >= 0) return kernel(SYS_fsync, file->real_fd);
  return file->kind == &regular_kind || file->kind == &folder_kind ? 0 : -EINVAL;
}

long sys_fdatasync(const struct call *c) { return sys_fsync(c); }

long sys_syncfs(const struct call *c) {
  file_at(c->arg[0]);
  return 0;
}

long sys_sync(const struct call *c) {
  (void)c;
  return 0;
}

long sys_sync_file_range(const struct call *c) {
  const struct file *file = file_at(c->arg[0]);
  off_t start = c->arg[1], bytes = c->arg[2];
  unsigned known = SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER;
  if ((unsigned)c->arg[3] & ~known || start < 0 || bytes < 0 || bytes > INT64_MAX - start)
    return -EINVAL;
  const struct inode *inode = file_inode(file);
  return inode_is_regular(inode) || inode_is_folder(inode) ? 0 : -ESPIPE;
}

long sys_fadvise64(const struct call *c) {
  if (S_ISFIFO(file_inode(file_at(c->arg[0]))->st.st_mode)) return -ESPIPE;
  if (c->arg[1] < 0 || (unsigned)c->arg[3] > POSIX_FADV_NOREUSE)
    bail(WHY_CALL, "kernels differ on bad advice to fadvise");
  return c->arg[2] < 0 ? -EINVAL : 0;
}

long sys_readahead(const struct call *c) {
  const struct file *file = file_at(c->arg[0]);
  if (!file->can_read) return -EBADF;
  return inode_is_regular(file_inode(file)) ? 0 : -EINVAL;
}
