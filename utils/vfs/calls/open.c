// Opening and creating files.

#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/text.h"
#include "calls/calls.h"
#include "files/device.h"
#include "files/export.h"
#include "files/folder.h"
#include "files/live.h"
#include "files/outside.h"
#include "files/pipe.h"
#include "files/regular.h"
#include "tree/access.h"
#include "tree/disk.h"
#include "tree/mount.h"
#include "tree/names.h"

enum {
  TMPFILE_BIT = O_TMPFILE & ~O_DIRECTORY,
  // What F_GETFL remembers.
  LASTING_FLAGS = O_ACCMODE | O_APPEND | O_NONBLOCK | O_SYNC | O_ASYNC | O_DIRECTORY | O_NOFOLLOW |
                  O_NOATIME | TMPFILE_BIT,
  PATH_ONLY_FLAGS = O_PATH | O_DIRECTORY | O_NOFOLLOW,
  MEMFD_NAME_BYTES = 249,
};

static const struct file_kind path_kind;

static int lasting_flags(int flags) {
  if (flags & O_SYNC) flags |= O_DSYNC;
  return (flags & LASTING_FLAGS) | KERNEL_O_LARGEFILE;
}

static int wanted_access(int flags) {
  int mode = flags & O_ACCMODE;
  return (mode != O_WRONLY ? R_OK : 0) | (mode != O_RDONLY || flags & O_TRUNC ? W_OK : 0);
}

static struct file *open_regular(struct inode *inode, int flags) {
  if (inode->mount->is_live) {
    entry_note_use(inode->name, CONTROL_FILE_KERNEL);
    return live_open(inode, lasting_flags(flags));
  }
  entry_note_use(inode->name, CONTROL_FILE_CACHED);
  if (wanted_access(flags) & W_OK) {
    access_require_overlay(inode);
    if (inode->disk && disk_is_running(inode->disk)) fail(ETXTBSY);
  }
  if (vfs_phase == VFS_START_UP && inode->disk) inode->disk->is_open_at_start = true;
  if (flags & O_TRUNC) regular_truncate(inode, 0);
  return file_new(&regular_kind, inode, lasting_flags(flags));
}

static struct file *open_existing(struct inode *inode, int flags) {
  mode_t type = inode->st.st_mode & S_IFMT;
  int wanted = wanted_access(flags);
  if (type == S_IFLNK) fail(ELOOP);
  if (type == S_IFDIR && wanted & W_OK) fail(EISDIR);
  if (type == S_IFREG && wanted & W_OK) entry_note_use(inode->name, CONTROL_FILE_WRITTEN);
  if ((type == S_IFCHR || type == S_IFBLK) && inode->mount->info.f_flags & ST_NODEV) fail(EACCES);
  access_require(inode, wanted);
  if (flags & O_NOATIME && !access_owns(inode)) fail(EPERM);
  switch (type) {
    case S_IFREG: return open_regular(inode, flags);
    case S_IFDIR: return file_new(&folder_kind, inode, lasting_flags(flags));
    case S_IFIFO: return pipe_open_by_name(inode, lasting_flags(flags));
    case S_IFCHR:
    case S_IFBLK:
      if (!device_kind(&inode->st)) device_refuse(inode);
      return file_new(device_kind(&inode->st), inode, lasting_flags(flags));
    default: fail(ENXIO);
  }
}

static struct file *open_unnamed(struct inode *folder, int flags, mode_t mode) {
  access_require_overlay(folder);
  access_require(folder, W_OK | X_OK);
  if (!folder->st.st_nlink) bail(WHY_FILE, "file systems differ on O_TMPFILE in a removed folder");
  if (mount_tmpfile_error(folder)) fail(mount_tmpfile_error(folder));
  struct inode *inode = inode_new_in(folder, S_IFREG | mode);
  char name[24];
  text_format(name, sizeof name, "#%lu", inode->st.st_ino);
  inode->name = entry_new_hidden(folder, name);
  inode->st.st_nlink = 0;
  inode->is_linkable = !(flags & O_EXCL);
  return file_new(&regular_kind, inode, lasting_flags(flags));
}

static struct file *open_location(const struct location *at, int flags, mode_t mode) {
  if (flags & O_CREAT) {
    if (!at->inode)
      return file_new(&regular_kind, names_create(at->entry, S_IFREG | mode), lasting_flags(flags));
    if (flags & O_EXCL) fail(EEXIST);
    if (inode_is_folder(at->inode)) fail(EISDIR);
    if (at->entry) access_check_sticky_folder(at->entry->folder, at->inode);
  }
  struct inode *inode = path_existing(at);
  if (flags & O_DIRECTORY && !inode_is_folder(inode)) fail(ENOTDIR);
  if (flags & O_PATH) return file_new(&path_kind, inode, flags & PATH_ONLY_FLAGS);
  return flags & TMPFILE_BIT ? open_unnamed(inode, flags, mode) : open_existing(inode, flags);
}

static long open_at(int folder_fd, long path, int flags, mode_t mode) {
  if (flags & O_PATH) flags &= PATH_ONLY_FLAGS | O_CLOEXEC;
  if (flags & TMPFILE_BIT &&
      ((flags & (O_TMPFILE | O_CREAT)) != O_TMPFILE || (flags & O_ACCMODE) == O_RDONLY))
    return -EINVAL;
  if (flags & O_DIRECT) bail(WHY_FILE, "O_DIRECT depends on the device");
  if (flags & O_CREAT && flags & O_DIRECTORY)
    bail(WHY_CALL, "kernels differ on O_CREAT with O_DIRECTORY");
  char text[PATH_MAX];
  size_t length = path_read(text, path);
  if (!length) return -ENOENT;
  int fd = descriptor_next_free(0);
  struct file *log = flags & O_CREAT ? outside_open_log(text) : NULL;
  if (log) return descriptor_install(fd, log, flags & O_CLOEXEC);
  bool is_exclusive = flags & O_CREAT && flags & O_EXCL;
  int lookup =
      (flags & O_NOFOLLOW || is_exclusive ? 0 : PATH_FOLLOW) | (flags & O_CREAT ? PATH_CREATE : 0);
  if (flags & O_CREAT && !is_exclusive && (flags & O_TRUNC || (flags & O_ACCMODE) == O_WRONLY))
    lookup |= PATH_BLIND;
  struct location at = path_locate_text(folder_fd, text, length, lookup);
  if (flags & O_CREAT && !(at.inode && S_ISCHR(at.inode->st.st_mode)))
    entry_note_use(at.entry, CONTROL_FILE_WRITTEN);
  struct file *file = open_location(&at, flags, mode & ALLPERMS);
  if (flags & O_CREAT) export_note(text, file);
  return descriptor_install(fd, file, flags & O_CLOEXEC);
}

long sys_open(const struct call *c) { return open_at(AT_FDCWD, c->arg[0], c->arg[1], c->arg[2]); }

long sys_openat(const struct call *c) {
  return open_at(c->arg[0], c->arg[1], c->arg[2], c->arg[3]);
}

long sys_creat(const struct call *c) {
  return open_at(AT_FDCWD, c->arg[0], O_CREAT | O_WRONLY | O_TRUNC, c->arg[1]);
}

long sys_memfd_create(const struct call *c) {
  unsigned flags = c->arg[1];
  if (flags & ~(MFD_CLOEXEC | MFD_ALLOW_SEALING))
    bail(WHY_CALL, "memfd_create has flags %x", flags);
  char name[MEMFD_NAME_BYTES + 7];
  size_t length = user_read_string(name, c->arg[0], sizeof name);
  if (length > MEMFD_NAME_BYTES) return -EINVAL;
  int fd = descriptor_next_free(0);
  struct inode *inode = mount_new_hidden_inode(MOUNT_MEMORY);
  size_t label_bytes = length + sizeof "/memfd: (deleted)";
  char *label = kept_allocate(label_bytes);
  text_format(label, label_bytes, "/memfd:%s (deleted)", name);
  inode->label = label;
  inode->content.seals = flags & MFD_ALLOW_SEALING ? 0 : F_SEAL_SEAL;
  struct file *file = file_new(&regular_kind, inode, O_RDWR | KERNEL_O_LARGEFILE);
  return descriptor_install(fd, file, flags & MFD_CLOEXEC);
}
