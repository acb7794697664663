#include "tree/access.h"

#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "tree/disk.h"
#include "tree/mount.h"

struct identity identity;

static gid_t *groups;
static long group_count;

// Root has every power over files and others have none. Anything between is left to the kernel.
static void check_capabilities(void) {
  const uint32_t powers =
      1U << CAP_CHOWN | 1U << CAP_DAC_OVERRIDE | 1U << CAP_FOWNER | 1U << CAP_FSETID;
  struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
  struct __user_cap_data_struct sets[2] = {0};
  kernel(SYS_capget, &header, sets);
  identity.is_root = identity.user == 0 && (sets[0].effective & powers) == powers;
  if (!identity.is_root && sets[0].effective & (powers | 1U << CAP_DAC_READ_SEARCH))
    bail(WHY_SETTING, "the process has only some of root's capabilities");
}

void access_start(void) {
  identity.user = kernel(SYS_geteuid);
  identity.group = kernel(SYS_getegid);
  identity.process = (pid_t)kernel(SYS_getpid);
  if (identity.user != kernel(SYS_getuid) || identity.group != kernel(SYS_getgid))
    bail(WHY_SETTING, "the process is set-user-ID or set-group-ID");
  check_capabilities();
  group_count = kernel(SYS_getgroups, 0, NULL);
  groups = cache_new((group_count + 1) * sizeof *groups);
  kernel(SYS_getgroups, group_count, groups);
  identity.umask = kernel(SYS_umask, 0);
  kernel(SYS_umask, identity.umask);
  struct rlimit limit = {0};
  kernel(SYS_getrlimit, RLIMIT_FSIZE, &limit);
  identity.file_size_limit = identity.real_file_size_limit = limit.rlim_cur;
}

static bool is_in_group(gid_t group) {
  for (long i = 0; i < group_count; i++)
    if (groups[i] == group) return true;
  return group == identity.group;
}

bool access_keeps_setgid(gid_t group) { return identity.is_root || is_in_group(group); }

int access_error(struct inode *inode, int wanted) {
  if (inode->disk && !inode->has_new_permissions) return disk_access_error(inode->disk, wanted);
  mode_t mode = inode->st.st_mode;
  if (wanted & X_OK && S_ISREG(mode) && inode->mount->info.f_flags & ST_NOEXEC) return EACCES;
  if (identity.is_root) return wanted & X_OK && !S_ISDIR(mode) && !(mode & 0111) ? EACCES : 0;
  if (inode->st.st_uid == identity.user)
    mode >>= 6;
  else if (is_in_group(inode->st.st_gid))
    mode >>= 3;
  return wanted & ~mode ? EACCES : 0;
}

void access_require_overlay(struct inode *inode) {
  require_run();
  if (inode->mount->is_live) bail(WHY_FILE, "the run changes a file of the kernel's");
  if (inode->mount->info.f_flags & ST_RDONLY) fail(EROFS);
  if (!inode->disk) return;
  if (inode->disk->attributes & (STATX_ATTR_IMMUTABLE | STATX_ATTR_APPEND))
    bail(WHY_FILE, "%s is immutable or append-only", inode->disk->path);
}

void access_check_sticky_folder(const struct inode *folder, const struct inode *inode) {
  uid_t owner = inode->st.st_uid;
  if (folder->st.st_mode & S_ISVTX && owner != identity.user && owner != folder->st.st_uid)
    bail(WHY_FILE, "the run uses another user's file in a sticky folder");
}

void access_drop_privileges(struct inode *inode) {
  mode_t *mode = &inode->st.st_mode;
  *mode &= ~S_ISUID;
  if (*mode & S_IXGRP || !access_keeps_setgid(inode->st.st_gid)) *mode &= ~S_ISGID;
}
