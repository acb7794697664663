// Changes to the tree of names, and the working directory.

#include "tree/names.h"

#include <stdio.h>
#include <unistd.h>

#include "base/bytes.h"
#include "calls/calls.h"
#include "files/file.h"
#include "tree/access.h"

static struct entry *free_name(int folder_fd, long path, bool is_folder) {
  char text[PATH_MAX];
  size_t length = path_read(text, path);
  return names_locate_free(folder_fd, text, length, is_folder);
}

static long mkdir_at(int folder_fd, long path, mode_t mode) {
  names_create(free_name(folder_fd, path, true), S_IFDIR | (mode & (ACCESSPERMS | S_ISVTX)));
  return 0;
}

long sys_mkdir(const struct call *c) { return mkdir_at(AT_FDCWD, c->arg[0], c->arg[1]); }
long sys_mkdirat(const struct call *c) { return mkdir_at(c->arg[0], c->arg[1], c->arg[2]); }

static long mknod_at(int folder_fd, long path, uint16_t mode) {
  if (!(mode & S_IFMT)) mode |= S_IFREG;
  if (!S_ISREG(mode) && !S_ISFIFO(mode) && !S_ISSOCK(mode))
    bail(WHY_DEVICE, "the run creates a device");
  names_create(free_name(folder_fd, path, false), mode);
  return 0;
}

long sys_mknod(const struct call *c) { return mknod_at(AT_FDCWD, c->arg[0], c->arg[1]); }
long sys_mknodat(const struct call *c) { return mknod_at(c->arg[0], c->arg[1], c->arg[2]); }

static long symlink_at(long target, int folder_fd, long path) {
  char text[PATH_MAX];
  size_t length = path_read(text, target);
  if (!length) return -ENOENT;
  struct inode *inode = names_create(free_name(folder_fd, path, false), S_IFLNK | ACCESSPERMS);
  char *copy = kept_allocate(length + 1);
  bytes_copy(copy, text, length + 1);
  inode->link.text = copy;
  inode->st.st_size = (off_t)length;
  return 0;
}

long sys_symlink(const struct call *c) { return symlink_at(c->arg[0], AT_FDCWD, c->arg[1]); }
long sys_symlinkat(const struct call *c) { return symlink_at(c->arg[0], c->arg[1], c->arg[2]); }

static long link_at(int from_fd, long from, int to_fd, long to, int flags) {
  if (flags & ~(AT_SYMLINK_FOLLOW | AT_EMPTY_PATH)) return -EINVAL;
  if (flags & AT_EMPTY_PATH) bail(WHY_CALL, "kernels differ on who may link a descriptor");
  struct inode *inode = path_inode(from_fd, from, flags ? PATH_FOLLOW : 0);
  entry_note_use(inode->name, CONTROL_FILE_WRITTEN);
  names_link(free_name(to_fd, to, false), inode);
  return 0;
}

long sys_link(const struct call *c) { return link_at(AT_FDCWD, c->arg[0], AT_FDCWD, c->arg[1], 0); }

long sys_linkat(const struct call *c) {
  return link_at(c->arg[0], c->arg[1], c->arg[2], c->arg[3], c->arg[4]);
}

static long unlink_at(int folder_fd, long path, int flags) {
  static const int rmdir_errors[] = {
      [ENDS_IN_DOT] = EINVAL, [ENDS_IN_DOT_DOT] = ENOTEMPTY, [ENDS_IN_ROOT] = EBUSY};
  if (flags & ~AT_REMOVEDIR) return -EINVAL;
  struct location at = path_locate(folder_fd, path, PATH_AS_NAME);
  if (!at.entry) return flags ? -rmdir_errors[at.ending] : -EISDIR;
  access_require_overlay(at.entry->folder);
  entry_note_use(at.entry, CONTROL_FILE_WRITTEN);
  if (!at.inode) return -ENOENT;
  if (!flags && at.has_slash) return inode_is_folder(at.inode) ? -EISDIR : -ENOTDIR;
  names_remove(at.entry, flags);
  return 0;
}

long sys_unlink(const struct call *c) { return unlink_at(AT_FDCWD, c->arg[0], 0); }
long sys_unlinkat(const struct call *c) { return unlink_at(c->arg[0], c->arg[1], c->arg[2]); }
long sys_rmdir(const struct call *c) { return unlink_at(AT_FDCWD, c->arg[0], AT_REMOVEDIR); }

static long rename_at(int from_fd, long from, int to_fd, long to, unsigned flags) {
  if (flags & RENAME_WHITEOUT) bail(WHY_CALL, "the run uses RENAME_WHITEOUT");
  if (flags && flags != RENAME_NOREPLACE && flags != RENAME_EXCHANGE) return -EINVAL;
  struct location source = path_locate(from_fd, from, PATH_AS_NAME);
  struct location target = path_locate(to_fd, to, PATH_AS_NAME | PATH_CREATE);
  names_rename(&source, &target, flags);
  return 0;
}

long sys_rename(const struct call *c) {
  return rename_at(AT_FDCWD, c->arg[0], AT_FDCWD, c->arg[1], 0);
}

long sys_renameat(const struct call *c) {
  return rename_at(c->arg[0], c->arg[1], c->arg[2], c->arg[3], 0);
}

long sys_renameat2(const struct call *c) {
  return rename_at(c->arg[0], c->arg[1], c->arg[2], c->arg[3], c->arg[4]);
}

static long enter(struct inode *folder) {
  if (!inode_is_folder(folder)) return -ENOTDIR;
  access_require(folder, X_OK);
  JOURNAL_SET(tree.cwd, folder);
  return 0;
}

long sys_chdir(const struct call *c) { return enter(path_inode(AT_FDCWD, c->arg[0], PATH_FOLLOW)); }
long sys_fchdir(const struct call *c) { return enter(file_inode(file_or_path_at(c->arg[0]))); }

long sys_chroot(const struct call *c) {
  struct inode *folder = path_inode(AT_FDCWD, c->arg[0], PATH_FOLLOW);
  if (!inode_is_folder(folder)) return -ENOTDIR;
  access_require(folder, X_OK);
  if (!access_has(CAP_SYS_CHROOT)) return -EPERM;
  JOURNAL_SET(tree.root, folder);
  tree.is_changed = true;
  return 0;
}

long sys_getcwd(const struct call *c) {
  if (!path_is_current(tree.cwd)) return -ENOENT;
  static const char mark[] = "(unreachable)";
  char text[sizeof mark + PATH_MAX];
  size_t bytes = path_is_within(tree.cwd, tree.root) ? 0 : sizeof mark - 1;
  bytes_copy(text, mark, bytes);
  bytes += path_spell(text + bytes, tree.cwd->name) + 1;
  if (bytes > (size_t)c->arg[1]) return -ERANGE;
  user_write(c->arg[0], text, bytes);
  return (long)bytes;
}
