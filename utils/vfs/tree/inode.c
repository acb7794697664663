#include "tree/inode.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/statvfs.h>

#include "base/bytes.h"
#include "core/clock.h"
#include "core/quota.h"
#include "tree/access.h"
#include "tree/disk.h"
#include "tree/mount.h"

// Invented numbers fit 32 bits, at the end that file systems reach last.
#define INPUT_NUMBER 0xfff00000UL

enum { TMPFS_EMPTY_FOLDER_BYTES = 40 };

struct inode input_inode;
const uint8_t *input_data;

static uint64_t created_count;  // Journalled.
static uint64_t early_count;

static void set_times(struct inode *inode, struct timespec now) {
  inode->birth = inode->st.st_atim = inode->st.st_mtim = inode->st.st_ctim = now;
}

static void initialize(struct inode *inode, struct mount *mount, mode_t mode, ino_t number) {
  inode->mount = mount;
  inode->st.st_dev = mount->device;
  inode->st.st_ino = number;
  inode->st.st_mode = mode;
  inode->st.st_nlink = 1;
  inode->st.st_uid = identity.user;
  inode->st.st_gid = identity.group;
  inode->st.st_blksize = mount->block_bytes;
  set_times(inode, clock_for_files());
}

struct inode *inode_new(struct mount *mount, mode_t mode) {
  if (created_count - early_count == QUOTA_FILES)
    bail(WHY_QUOTA, "the run exceeds the quota of %d new files", QUOTA_FILES);
  JOURNAL_SET(created_count, created_count + 1);
  bool is_journalled = !S_ISSOCK(mode);  // The code of sockets keeps no journal.
  struct inode *inode = (is_journalled ? kept_new : run_new)(sizeof *inode);
  inode->is_saved = is_past_checkpoint || !is_journalled;
  initialize(inode, mount, mode, INPUT_NUMBER + created_count);
  return inode;
}

static void shape_folder(struct inode *inode, const struct inode *parent) {
  // Some file systems do not count subfolders, and show 1 instead.
  inode->st.st_nlink = parent->st.st_nlink == 1 ? 1 : 2;
  if (inode->mount->info.f_type == TMPFS_MAGIC) {
    inode->st.st_size = TMPFS_EMPTY_FOLDER_BYTES;
  } else {
    inode->st.st_size = inode->st.st_blksize;
    inode->st.st_blocks = inode->st.st_size / 512;
  }
}

struct inode *inode_new_in(struct inode *folder, mode_t mode) {
  if (folder->disk && disk_has_default_acl(folder->disk))
    bail(WHY_FILE, "%s has a default ACL", folder->disk->path);
  struct inode *inode = inode_new(folder->mount, S_ISLNK(mode) ? mode : mode & ~identity.umask);
  inode->content.seals = S_ISREG(mode) ? F_SEAL_SEAL : 0;
  if (S_ISDIR(mode)) shape_folder(inode, folder);
  if (folder->st.st_mode & S_ISGID) {
    inode->st.st_gid = folder->st.st_gid;
    if (S_ISDIR(mode))
      inode->st.st_mode |= S_ISGID;
    else if (mode & S_IXGRP && !access_keeps_setgid(inode->st.st_gid))
      inode->st.st_mode &= ~S_ISGID;
  }
  return inode;
}

void inode_checkpoint(void) { early_count = created_count; }

void inode_make_input(struct inode *folder) {
  initialize(&input_inode, folder->mount, S_IFREG | (0600 & ~identity.umask), INPUT_NUMBER);
  if (folder->st.st_mode & S_ISGID) input_inode.st.st_gid = folder->st.st_gid;
  input_inode.content.seals = F_SEAL_SEAL;
}

void inode_begin_run(const uint8_t *input, size_t input_bytes) {
  input_data = input;
  input_inode.st.st_size = input_inode.content.base_bytes = (off_t)input_bytes;
  input_inode.st.st_blocks = (blkcnt_t)round_up(input_bytes, PAGE_BYTES) / 512;
  set_times(&input_inode, clock_for_files());
}

// As under relatime. A file that nobody has changed has been read by an earlier run.
void inode_mark_read(struct inode *inode, int open_flags) {
  if (inode->is_doubtful) bail(WHY_FILE, "a mutator may have changed a file that start-up wrote");
  if (!inode->is_unread || open_flags & O_NOATIME || inode->mount->info.f_flags & ST_NOATIME)
    return;
  inode_touch(inode);
  inode->is_unread = false;
  struct timespec now = clock_for_files();
  int64_t accessed = timespec_to_ns(inode->st.st_atim);
  if (accessed <= timespec_to_ns(inode->st.st_ctim) ||
      accessed <= timespec_to_ns(inode->st.st_mtim))
    inode->st.st_atim = now;
}

void inode_mark_changed(struct inode *inode) {
  inode_touch(inode);
  if (!is_past_checkpoint && inode->disk) inode->disk->is_changed_early = true;
  inode->st.st_ctim = clock_for_files();
  inode->is_unread = true;
}

void inode_mark_modified(struct inode *inode) {
  inode_mark_changed(inode);
  inode->st.st_mtim = inode->st.st_ctim;
}
