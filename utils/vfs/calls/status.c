// Questions about files: the stat family, access, readlink and extended attributes.

#include <linux/limits.h>
#include <unistd.h>

#include "base/bytes.h"
#include "calls/calls.h"
#include "core/clock.h"
#include "files/backing.h"
#include "files/outside.h"
#include "tree/access.h"
#include "tree/disk.h"
#include "tree/mount.h"
#include "tree/path.h"
#include "tree/proc.h"

enum {
  STAT_FLAGS = AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT | AT_EMPTY_PATH | AT_STATX_SYNC_TYPE,
  ACCESS_FLAGS = AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH | AT_EACCESS,
};

// A store to a shared mapping renews the file's times, and the VFS does not see stores.
static void require_known_times(const struct inode *inode) {
  if (!inode->content.is_mapped_for_writing) return;
  time_t now = clock_for_files().tv_sec, modified = inode->st.st_mtim.tv_sec;
  if (modified < now - 1 || modified > now)
    bail(WHY_MAPPING, "the run asks for the times of a mapped file");
}

static inline bool is_later(struct timespec a, struct timespec b) {
  return a.tv_sec == b.tv_sec ? a.tv_nsec > b.tv_nsec : a.tv_sec > b.tv_sec;
}

// Each run resumes at the time of the snapshot, while plain forks go on writing files.
static inline bool is_ahead_of_run(const struct inode *inode) {
  return inode->disk && is_past_checkpoint &&
         is_later(inode->disk->stamp.changed, input_inode.birth);
}

// A time that the run has set stays, and so does one that somebody has put in the future.
static void move_before_run(struct timespec *time, struct timespec on_disk,
                            struct timespec changed) {
  if (bytes_equal(time, &on_disk, sizeof on_disk) && is_later(on_disk, input_inode.birth) &&
      !is_later(on_disk, changed))
    *time = ns_to_timespec(timespec_to_ns(input_inode.birth) - 1);
}

// Fills in what the inode does not keep up to date.
__attribute__((noinline)) static const struct stat *status_now(const struct inode *inode) {
  static struct stat st;
  st = inode->st;
  if (is_ahead_of_run(inode)) {
    const struct disk_stamp *stamp = &inode->disk->stamp;
    move_before_run(&st.st_mtim, stamp->modified, stamp->changed);
    move_before_run(&st.st_ctim, stamp->changed, stamp->changed);
  }
  if (inode_is_regular(inode)) {
    require_known_times(inode);
    if (inode->content.backing)
      st.st_blocks = (blkcnt_t)max_size(st.st_blocks, backing_blocks(inode->content.backing));
  } else if (st.st_size && proc_is_own(inode, "fd")) {
    st.st_size = (off_t)descriptor_count();  // Since Linux 6.2.
  }
  return &st;
}

static inline const struct stat *status_of(const struct inode *inode) {
  inode_observe(inode);
  if (inode->mount->is_live) return status_now(inode);
  bool is_regular = inode_is_regular(inode);
  if (is_regular && inode->disk) entry_note_use(inode->name, CONTROL_FILE_CACHED);
  bool needs_work = (is_regular && inode->content.backing) || is_ahead_of_run(inode);
  return needs_work ? status_now(inode) : &inode->st;
}

static long put_stat(const struct inode *inode, long buffer) {
  user_write(buffer, status_of(inode), sizeof(struct stat));
  return 0;
}

long sys_stat(const struct call *c) {
  return put_stat(path_inode(AT_FDCWD, c->arg[0], PATH_FOLLOW), c->arg[1]);
}

long sys_lstat(const struct call *c) {
  return put_stat(path_inode(AT_FDCWD, c->arg[0], 0), c->arg[1]);
}

static long stat_descriptor(int fd, long buffer) {
  const struct file *file = file_or_path_at(fd);
  if (file->inode) return put_stat(file->inode, buffer);
  struct stat st = outside_status(file);
  user_write(buffer, &st, sizeof st);
  return 0;
}

long sys_fstat(const struct call *c) { return stat_descriptor(c->arg[0], c->arg[1]); }

long sys_newfstatat(const struct call *c) {
  int fd = c->arg[0], flags = c->arg[3];
  if (flags & ~STAT_FLAGS) bail(WHY_CALL, "kernels differ on unknown flags to fstatat");
  // This is how glibc spells fstat.
  char first = 1;
  if (flags & AT_EMPTY_PATH && fd != AT_FDCWD && c->arg[1]) user_read(&first, c->arg[1], 1);
  if (!first) return stat_descriptor(fd, c->arg[2]);
  return put_stat(path_inode(fd, c->arg[1], path_flags(flags)), c->arg[2]);
}

static struct statx_timestamp stamp_of(struct timespec time) {
  return (struct statx_timestamp){.tv_sec = time.tv_sec, .tv_nsec = time.tv_nsec};
}

static uint32_t major_of(dev_t device) { return (device >> 8 & 0xfff) | (device >> 32 & ~0xfffU); }
static uint32_t minor_of(dev_t device) { return (device & 0xff) | (device >> 12 & 0xffffff00); }

long sys_statx(const struct call *c) {
  int flags = c->arg[2];
  unsigned mask = c->arg[3];
  if (mask & STATX__RESERVED || flags & ~STAT_FLAGS ||
      (flags & AT_STATX_SYNC_TYPE) == AT_STATX_SYNC_TYPE)
    return -EINVAL;
  if (mask & ~(STATX_ALL | STATX_MNT_ID)) bail(WHY_CALL, "statx asks for fields %x", mask);
  const struct inode *inode = path_inode(c->arg[0], c->arg[1], path_flags(flags));
  const struct stat *st = status_of(inode);
  struct statx status = {
      .stx_mask = inode->mount->statx_mask & (mask | ~STATX_BTIME),
      .stx_blksize = st->st_blksize,
      .stx_attributes = inode->disk ? inode->disk->attributes : 0,
      .stx_nlink = st->st_nlink,
      .stx_uid = st->st_uid,
      .stx_gid = st->st_gid,
      .stx_mode = st->st_mode,
      .stx_ino = st->st_ino,
      .stx_size = st->st_size,
      .stx_blocks = st->st_blocks,
      .stx_attributes_mask = inode->mount->attributes_mask,
      .stx_atime = stamp_of(st->st_atim),
      .stx_ctime = stamp_of(st->st_ctim),
      .stx_mtime = stamp_of(st->st_mtim),
      .stx_rdev_major = major_of(st->st_rdev),
      .stx_rdev_minor = minor_of(st->st_rdev),
      .stx_dev_major = major_of(st->st_dev),
      .stx_dev_minor = minor_of(st->st_dev),
      .stx_mnt_id = inode->mount->id,
  };
  if (status.stx_mask & STATX_BTIME) status.stx_btime = stamp_of(inode->birth);
  user_write(c->arg[4], &status, sizeof status);
  return 0;
}

static long put_statfs(const struct inode *inode, long buffer) {
  user_write(buffer, &inode->mount->info, sizeof inode->mount->info);
  return 0;
}

long sys_statfs(const struct call *c) {
  return put_statfs(path_inode(AT_FDCWD, c->arg[0], PATH_FOLLOW), c->arg[1]);
}

long sys_fstatfs(const struct call *c) {
  return put_statfs(file_inode(file_or_path_at(c->arg[0])), c->arg[1]);
}

static long check_access(const struct call *c) {
  int wanted = c->arg[2];
  struct inode *inode = path_inode(c->arg[0], c->arg[1], path_flags(c->arg[3]));
  if (wanted == F_OK || (S_ISLNK(inode->st.st_mode) && inode->disk)) return 0;
  return -access_error(inode, wanted);
}

static long access_at(int folder_fd, long path, int wanted, int flags) {
  if (wanted & ~(R_OK | W_OK | X_OK) || flags & ~ACCESS_FLAGS) return -EINVAL;
  const struct call call = {.arg = {folder_fd, path, wanted, flags}};
  return flags & AT_EACCESS ? check_access(&call) : access_as_real_user(check_access, &call);
}

long sys_access(const struct call *c) { return access_at(AT_FDCWD, c->arg[0], c->arg[1], 0); }
long sys_faccessat(const struct call *c) { return access_at(c->arg[0], c->arg[1], c->arg[2], 0); }

long sys_faccessat2(const struct call *c) {
  return access_at(c->arg[0], c->arg[1], c->arg[2], c->arg[3]);
}

static long readlink_at(int folder_fd, long path, long buffer, int capacity) {
  if (capacity <= 0) return -EINVAL;
  char text[PATH_MAX];
  size_t length = path_read(text, path);
  struct location at = path_locate_text(folder_fd, text, length, PATH_EMPTY);
  const struct inode *inode = path_existing(&at);
  if (!S_ISLNK(inode->st.st_mode)) return length ? -EINVAL : -ENOENT;
  length =
      inode->link.jump ? proc_link_text(text, inode->link.jump) : string_length(inode->link.text);
  length = min_size(length, capacity);
  user_write(buffer, inode->link.jump ? text : inode->link.text, length);
  return (long)length;
}

long sys_readlink(const struct call *c) {
  return readlink_at(AT_FDCWD, c->arg[0], c->arg[1], c->arg[2]);
}

long sys_readlinkat(const struct call *c) {
  return readlink_at(c->arg[0], c->arg[1], c->arg[2], c->arg[3]);
}

// The kernel answers for the disk's files. Setting an attribute bails, so new files have none.
static long get_attribute(struct inode *inode, const struct call *c) {
  if (inode->disk) return kernel(SYS_lgetxattr, inode->disk->path, c->arg[1], c->arg[2], c->arg[3]);
  char name[XATTR_NAME_MAX + 1];
  size_t length = user_read_string(name, c->arg[1], sizeof name);
  if (!length || length == sizeof name) return -ERANGE;
  if (!inode->name) bail(WHY_CALL, "the run reads an attribute of a file without a name");
  if (string_after(name, "user.") && (inode_is_regular(inode) || inode_is_folder(inode)))
    access_require(inode, R_OK);
  while (!inode->disk) inode = inode->name->folder;
  // Whether the file system knows such a name shows in the nearest real folder's answer.
  long result = kernel(SYS_lgetxattr, inode->disk->path, name, NULL, 0);
  if (result != -ENODATA && result != -EOPNOTSUPP)
    bail(WHY_FILE, "a new file may inherit %s", name);
  return result;
}

long sys_getxattr(const struct call *c) {
  return get_attribute(path_inode(AT_FDCWD, c->arg[0], PATH_FOLLOW), c);
}

long sys_lgetxattr(const struct call *c) {
  return get_attribute(path_inode(AT_FDCWD, c->arg[0], 0), c);
}

long sys_fgetxattr(const struct call *c) {
  return get_attribute(file_inode(file_at(c->arg[0])), c);
}

static long list_attributes(const struct inode *inode, const struct call *c) {
  if (inode->disk) return kernel(SYS_llistxattr, inode->disk->path, c->arg[1], c->arg[2]);
  if (!inode->name) bail(WHY_CALL, "the run lists the attributes of a file without a name");
  return 0;
}

long sys_listxattr(const struct call *c) {
  return list_attributes(path_inode(AT_FDCWD, c->arg[0], PATH_FOLLOW), c);
}

long sys_llistxattr(const struct call *c) {
  return list_attributes(path_inode(AT_FDCWD, c->arg[0], 0), c);
}

long sys_flistxattr(const struct call *c) {
  return list_attributes(file_inode(file_at(c->arg[0])), c);
}
