// Changes to modes, owners and times.

#include <unistd.h>

#include "calls/calls.h"
#include "core/clock.h"
#include "files/file.h"
#include "tree/access.h"
#include "tree/path.h"

#define UNCHANGED_ID ((uid_t)-1)

enum { LOOKUP_FLAGS = AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH };

long sys_umask(const struct call *c) {
  long old = (long)identity.umask;
  identity.umask = c->arg[0] & ACCESSPERMS;
  return old;
}

static void prepare(struct inode *inode) {
  if (!(inode->st.st_mode & S_IFMT))
    bail(WHY_CALL, "the run changes the attributes of an event file");
  access_require_overlay(inode);
  entry_note_use(inode->name, CONTROL_FILE_WRITTEN);
}

static void mark_permissions_changed(struct inode *inode) {
  inode_mark_changed(inode);
  inode->has_new_permissions = true;
  if (inode_is_folder(inode)) tree.is_changed = true;
}

static long change_mode(struct inode *inode, mode_t mode) {
  prepare(inode);
  if (S_ISLNK(inode->st.st_mode)) bail(WHY_CALL, "kernels differ on the mode of a symbolic link");
  if (!access_owns(inode)) return -EPERM;
  if (!access_keeps_setgid(inode->st.st_gid)) mode &= ~S_ISGID;
  mark_permissions_changed(inode);
  inode->st.st_mode = (inode->st.st_mode & S_IFMT) | (mode & ALLPERMS);
  return 0;
}

long sys_chmod(const struct call *c) {
  return change_mode(path_inode(AT_FDCWD, c->arg[0], PATH_FOLLOW), c->arg[1]);
}

long sys_fchmod(const struct call *c) {
  return change_mode(file_inode(file_at(c->arg[0])), c->arg[1]);
}

long sys_fchmodat(const struct call *c) {
  return change_mode(path_inode(c->arg[0], c->arg[1], PATH_FOLLOW), c->arg[2]);
}

static long change_owner(struct inode *inode, uid_t user, gid_t group) {
  prepare(inode);
  if (user != UNCHANGED_ID && !access_knows_user(user)) return -EINVAL;
  if (group != UNCHANGED_ID && !access_knows_group(group)) return -EINVAL;
  struct stat *st = &inode->st;
  bool is_folder = inode_is_folder(inode);
  bool is_owner = st->st_uid == identity.user;
  if (!access_has(CAP_CHOWN)) {
    if (user != UNCHANGED_ID && !(is_owner && user == st->st_uid)) return -EPERM;
    if (group != UNCHANGED_ID && !(is_owner && (group == st->st_gid || access_is_in_group(group))))
      return -EPERM;
  }
  if (!access_owns(inode) && !is_folder && st->st_mode & (S_ISUID | S_ISGID)) return -EPERM;
  if (user == UNCHANGED_ID) user = st->st_uid;
  if (group == UNCHANGED_ID) group = st->st_gid;
  mark_permissions_changed(inode);
  if (!is_folder) access_drop_privileges(inode);
  st->st_uid = user;
  st->st_gid = group;
  return 0;
}

long sys_chown(const struct call *c) {
  return change_owner(path_inode(AT_FDCWD, c->arg[0], PATH_FOLLOW), c->arg[1], c->arg[2]);
}

long sys_lchown(const struct call *c) {
  return change_owner(path_inode(AT_FDCWD, c->arg[0], 0), c->arg[1], c->arg[2]);
}

long sys_fchown(const struct call *c) {
  return change_owner(file_inode(file_at(c->arg[0])), c->arg[1], c->arg[2]);
}

long sys_fchownat(const struct call *c) {
  if ((int)c->arg[4] & ~LOOKUP_FLAGS) return -EINVAL;
  struct inode *inode = path_inode(c->arg[0], c->arg[1], path_flags(c->arg[4]));
  return change_owner(inode, c->arg[2], c->arg[3]);
}

static void check_time(struct timespec time) {
  if (time.tv_nsec == UTIME_NOW || time.tv_nsec == UTIME_OMIT) return;
  if ((uint64_t)time.tv_nsec >= NS_PER_SECOND) fail(EINVAL);
  if (time.tv_sec <= INT32_MIN || time.tv_sec > UINT32_MAX)
    bail(WHY_FILE, "file systems differ on times so far away");
}

static void set_time(struct timespec *field, struct timespec time, struct timespec now) {
  if (time.tv_nsec != UTIME_OMIT) *field = time.tv_nsec == UTIME_NOW ? now : time;
}

long sys_utimensat(const struct call *c) {
  int fd = c->arg[0], flags = c->arg[3];
  struct timespec times[2] = {{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_NOW}};
  if (c->arg[2]) user_read(times, c->arg[2], sizeof times);
  if (times[0].tv_nsec == UTIME_OMIT && times[1].tv_nsec == UTIME_OMIT) return 0;
  bool is_descriptor = !c->arg[1] && fd != AT_FDCWD;
  if (flags & ~(is_descriptor ? 0 : LOOKUP_FLAGS)) return -EINVAL;
  struct inode *inode =
      is_descriptor ? file_inode(file_at(fd)) : path_inode(fd, c->arg[1], path_flags(flags));
  check_time(times[0]);
  check_time(times[1]);
  inode_claim(inode);
  prepare(inode);
  if (!access_owns(inode)) {
    if (times[0].tv_nsec != UTIME_NOW || times[1].tv_nsec != UTIME_NOW) return -EPERM;
    access_require(inode, W_OK);
  }
  inode_mark_changed(inode);
  set_time(&inode->st.st_atim, times[0], inode->st.st_ctim);
  set_time(&inode->st.st_mtim, times[1], inode->st.st_ctim);
  return 0;
}
