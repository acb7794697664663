#include "tree/access.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/text.h"
#include "tree/disk.h"
#include "tree/entry.h"
#include "tree/mount.h"

#define POWERS_OVER_ACCESS (1UL << CAP_DAC_OVERRIDE | 1UL << CAP_DAC_READ_SEARCH)

enum { MOST_GROUPS = 1024, ID_MAP_BYTES = 1024 };

// Of a longer list, only the start.
struct groups {
  size_t count;
  gid_t members[MOST_GROUPS];
};

// The text of uid_map or gid_map, which cannot change once it is set.
struct id_map {
  bool is_read;
  char text[ID_MAP_BYTES];
};

struct identity identity;
struct real_identity real_identity;

static struct identity at_start, at_checkpoint;
static struct groups groups_at_start, groups_of_start_up, groups_of_run;
static uint64_t permitted_at_start;

static void read_capabilities(void) {
  struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
  struct __user_cap_data_struct sets[2] = {0};
  kernel(SYS_capget, &header, sets);
  identity.capabilities = sets[0].effective | (uint64_t)sets[1].effective << 32;
  permitted_at_start = sets[0].permitted | (uint64_t)sets[1].permitted << 32;
  // `access`, which gives the kernel's verdicts, would not count these.
  if ((identity.capabilities ^ (identity.user ? 0 : permitted_at_start)) & POWERS_OVER_ACCESS)
    bail(WHY_SETTING, "the process has root's power over files without being root");
}

void access_start(void) {
  identity.user = identity.real_user = kernel(SYS_geteuid);
  identity.group = identity.real_group = kernel(SYS_getegid);
  identity.process = real_identity.process = (pid_t)kernel(SYS_getpid);
  if (identity.user != kernel(SYS_getuid) || identity.group != kernel(SYS_getgid))
    bail(WHY_SETTING, "the process is set-user-ID or set-group-ID");
  read_capabilities();
  long count = kernel(SYS_getgroups, MOST_GROUPS, groups_at_start.members);
  if (count < 0) bail(WHY_QUOTA, "the process is in more than %d groups", MOST_GROUPS);
  groups_at_start.count = count;
  identity.groups = &groups_at_start;
  identity.umask = kernel(SYS_umask, 0);
  kernel(SYS_umask, identity.umask);
  struct rlimit limit = {0};
  kernel(SYS_getrlimit, RLIMIT_FSIZE, &limit);
  identity.file_size_limit = real_identity.file_size_limit = limit.rlim_cur;
  identity.is_as_started = true;
  at_start = identity;
}

void access_checkpoint(void) { at_checkpoint = identity; }
void access_rewind(void) { identity = at_checkpoint; }

static void note_new_rights(void) {
  const struct groups *groups = identity.groups;
  identity.is_as_started =
      identity.user == at_start.user && identity.group == at_start.group &&
      !((identity.capabilities ^ at_start.capabilities) & POWERS_OVER_ACCESS) &&
      groups->count == groups_at_start.count &&
      bytes_equal(groups->members, groups_at_start.members, groups->count * sizeof(gid_t));
  tree.is_changed = true;
}

void access_set_credentials(const struct vfs_credentials *credentials) {
  struct groups *groups = is_past_checkpoint ? &groups_of_run : &groups_of_start_up;
  groups->count = credentials->group_count;
  bytes_copy(groups->members, credentials->groups,
             min_size(groups->count, MOST_GROUPS) * sizeof(gid_t));
  identity.groups = groups;
  identity.user = credentials->user;
  identity.group = credentials->group;
  identity.real_user = credentials->real_user;
  identity.real_group = credentials->real_group;
  identity.capabilities = credentials->capabilities;
  note_new_rights();
}

long access_as_real_user(call_handler *handler, const struct call *call) {
  uint64_t capabilities = identity.real_user ? 0 : permitted_at_start;
  if (identity.user == identity.real_user && identity.group == identity.real_group &&
      !((identity.capabilities ^ capabilities) & POWERS_OVER_ACCESS))
    return handler(call);
  if (!identity.user && !identity.real_user && identity.capabilities != capabilities)
    bail(WHY_SETTING, "access depends on the capabilities that root has kept");
  struct identity effective = identity;
  identity.user = identity.real_user;
  identity.group = identity.real_group;
  identity.capabilities = capabilities;
  note_new_rights();
  long result = outcome_of_nested(handler, call);
  identity = effective;
  return result;
}

bool access_is_in_group(gid_t group) {
  if (group == identity.group) return true;
  for (size_t i = 0; i < identity.groups->count; i++) {
    if (i == MOST_GROUPS) bail(WHY_QUOTA, "the process is in more than %d groups", MOST_GROUPS);
    if (identity.groups->members[i] == group) return true;
  }
  return false;
}

static void read_id_map(struct id_map *map, const char *path) {
  long fd = kernel(SYS_open, path, O_RDONLY | O_CLOEXEC), bytes = fd;
  if (fd >= 0) {
    bytes = kernel(SYS_read, fd, map->text, sizeof map->text - 1);
    kernel(SYS_close, fd);
  }
  // A kernel without user namespaces has every id.
  if (fd == -ENOENT) bytes = (long)text_format(map->text, sizeof map->text, "0 0 %u", UINT32_MAX);
  if (bytes < 0 || bytes == sizeof map->text - 1) bail(WHY_SYSTEM, "cannot read all of %s", path);
  map->is_read = true;
}

static uint64_t next_number(const char **cursor) {
  while (**cursor && (**cursor < '0' || **cursor > '9')) ++*cursor;
  return text_parse(cursor, 10);
}

static bool is_in_id_map(struct id_map *map, const char *path, uint32_t id) {
  if (!map->is_read) read_id_map(map, path);
  for (const char *cursor = map->text; *cursor;) {
    uint64_t first = next_number(&cursor);
    next_number(&cursor);  // The same id outside the namespace.
    if (id - first < next_number(&cursor)) return true;
  }
  return false;
}

bool access_knows_user(uid_t user) {
  static struct id_map users;
  return is_in_id_map(&users, "/proc/self/uid_map", user);
}

bool access_knows_group(gid_t group) {
  static struct id_map groups;
  return is_in_id_map(&groups, "/proc/self/gid_map", group);
}

static bool is_overridden(mode_t mode, int wanted) {
  if (access_has(CAP_DAC_READ_SEARCH) && (S_ISDIR(mode) ? !(wanted & W_OK) : wanted == R_OK))
    return true;
  return access_has(CAP_DAC_OVERRIDE) && (!(wanted & X_OK) || S_ISDIR(mode) || mode & 0111);
}

static int error_by_mode(const struct inode *inode, int wanted) {
  mode_t mode = inode->st.st_mode;
  if (wanted & X_OK && S_ISREG(mode) && inode->mount->info.f_flags & ST_NOEXEC) return EACCES;
  if (is_overridden(mode, wanted)) return 0;
  if (inode->st.st_uid == identity.user)
    mode >>= 6;
  else if (access_is_in_group(inode->st.st_gid))
    mode >>= 3;
  return wanted & ~mode ? EACCES : 0;
}

// The kernel can only be asked about the real process, which still knows of read-only mounts.
static int error_for_other_user(struct inode *inode, int wanted) {
  int error = error_by_mode(inode, wanted), real_error = disk_access_error(inode->disk, wanted);
  bool is_unclear =
      error ? inode->mount->is_live || (real_error && real_error != EACCES) : real_error == EACCES;
  if (is_unclear || (!is_overridden(inode->st.st_mode, wanted) && disk_has_access_acl(inode->disk)))
    bail(WHY_FILE, "only the kernel knows what user %u may do to %s", identity.user,
         inode->disk->path);
  return error ? error : real_error;
}

int access_error(struct inode *inode, int wanted) {
  if (!inode->disk || inode->has_new_permissions) return error_by_mode(inode, wanted);
  return identity.is_as_started ? disk_access_error(inode->disk, wanted)
                                : error_for_other_user(inode, wanted);
}

void access_require_overlay(struct inode *inode) {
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
