// Random calls on paths. They may not leave the test's tree, because the kernel's side is real.

#include "lockstep.h"

#include <dirent.h>

static const char *any_name(void) {
  static const char *const names[] = {"a", "b", "d", "d", "d", "e",
                                      "l", "m", "x", "x", "y", "input"};
  return names[below(COUNT_OF(names))];
}

static bool is_in_tree(int fd) {
  char link[32], path[PATH_MAX] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
  return readlink(link, path, sizeof path - 1) > 0 && !strncmp(path, real_root, strlen(real_root));
}

static bool climbs_out(int folder, const char *path) {
  int fd = openat(folder, path, O_PATH);
  bool is_outside = fd >= 0 && !is_in_tree(fd);
  if (fd >= 0) close(fd);
  return is_outside;
}

// Only `may_climb` paths hold "..", so no symbolic link does.
static const char *any_path(int folder, bool may_climb) {
  static char paths[4][128];
  static size_t turn;
  char *path = paths[turn++ % COUNT_OF(paths)], *end = path;
  *path = '\0';
  for (long parts = ONE_IN(40) ? 0 : ANY_OF(1, 1, 1, 1, 2, 2, 3); parts--;) {
    char *start = end;
    end = stpcpy(end, ONE_IN(12) ? (may_climb && ONE_IN(2) ? ".." : ".") : any_name());
    if (climbs_out(folder, path)) end = stpcpy(start, ".");
    if (parts || ONE_IN(12)) end = stpcpy(end, ONE_IN(8) ? "//" : "/");
  }
  note("\"%s\" ", path);
  return path;
}

static int any_folder(void) {
  int fd = ONE_IN(4) ? any_fd() : AT_FDCWD;
  struct stat status;
  if (fd != AT_FDCWD && fstat(fd, &status) == 0 && !is_in_tree(fd)) return AT_FDCWD;
  return fd;
}

static mode_t any_mode(void) { return ONE_IN(3) ? below(010000) : ANY_OF(0777, 0755, 0700, 0666); }

// Only times that the test has set itself are old enough to compare.
static void normalize_time(struct timespec *time) {
  if (time->tv_sec > 1000000) *time = (struct timespec){0};
}

long normalize_status(long result, struct results *results, bool is_virtual) {
  (void)is_virtual;
  struct stat *status = &results->status;
  status->st_ino = status->st_blocks = 0;
  if (S_ISDIR(status->st_mode)) status->st_size = 0;
  status->st_atim = status->st_ctim = (struct timespec){0};
  normalize_time(&status->st_mtim);
  return result;
}

static long normalize_statx(long result, struct results *results, bool is_virtual) {
  (void)is_virtual;
  struct statx *x = (struct statx *)results->small;
  *x = (struct statx){.stx_mask = x->stx_mask & STATX_ALL,
                      .stx_mode = x->stx_mode,
                      .stx_nlink = x->stx_nlink,
                      .stx_uid = x->stx_uid,
                      .stx_size = S_ISDIR(x->stx_mode) ? 0 : x->stx_size,
                      .stx_dev_major = x->stx_dev_major,
                      .stx_dev_minor = x->stx_dev_minor,
                      .stx_mnt_id = x->stx_mnt_id};
  return result;
}

// Cuts the root off a path, and the inode number off the name of a pipe or an unnamed file.
static long normalize_path(long result, struct results *results, bool is_virtual) {
  const char *root = is_virtual ? virtual_root : real_root;
  char text[PATH_MAX] = "", *to = results->data;
  if (result <= 0) return result;
  memcpy(text, to, result);
  memset(to, 0, PATH_MAX);
  for (const char *from = text + (strncmp(text, root, strlen(root)) ? 0 : strlen(root)); *from;
       from++)
    if (*from < '0' || *from > '9') *to++ = *from;
  return to - results->data;
}

// The order is the file system's, so this compares a sum over the records.
static long normalize_listing(long result, struct results *results, bool is_virtual) {
  (void)is_virtual;
  uint64_t sum = 0;
  for (long at = 0; at < result; at += ((struct dirent64 *)(results->data + at))->d_reclen) {
    const struct dirent64 *record = (struct dirent64 *)(results->data + at);
    uint64_t hash = record->d_type;
    for (const char *c = record->d_name; *c; c++) hash = (hash + *c) * 0x100000001b3;
    sum += hash;
  }
  memset(results->data, 0, PATH_MAX);
  memcpy(results->data, &sum, sizeof sum);
  return result;
}

static void open_path(int folder) {
  int flags = (int)ANY_OF(O_RDONLY, O_RDONLY, O_WRONLY, O_RDWR) | O_NONBLOCK | MAYBE(8, O_TRUNC) |
              MAYBE(6, O_NOFOLLOW) | MAYBE(10, O_PATH) | MAYBE(6, O_CLOEXEC) | MAYBE(4, O_EXCL) |
              MAYBE(20, O_NOATIME) | (int)ANY_OF(0, 0, 0, O_CREAT, O_CREAT, O_DIRECTORY, O_TMPFILE);
  BOTH(openat, folder, any_path(folder, true), flags, any_mode());
}

static void list_folder(int folder) {
  long fd = BOTH(openat, folder, any_path(folder, true), O_RDONLY | O_DIRECTORY);
  if (fd < 0) return;
  BOTH_WITH(normalize_listing, getdents64, fd, out.data, PATH_MAX);
  BOTH_WITH(normalize_listing, getdents64, fd, out.data, PATH_MAX);
  BOTH(close, fd);
}

static void use_proc(void) {
  int fd = any_fd();
  char path[32];
  snprintf(path, sizeof path, ONE_IN(2) ? "/proc/self/fd/%d" : "/dev/fd/%d", fd < 0 ? 30 : fd);
  note("\"%s\" ", path);
  switch (below(5)) {
    case 0: BOTH(open, path, ANY_OF(O_RDONLY, O_RDWR) | O_NONBLOCK); break;
    case 1: BOTH_WITH(normalize_status, stat, path, &out.status); break;
    case 2: BOTH_WITH(normalize_path, readlink, "/proc/self/cwd", out.data, PATH_MAX - 1); break;
    case 3: BOTH_WITH(normalize_path, readlink, path, out.data, PATH_MAX - 1); break;
    default:
      if (is_in_tree(fd))
        BOTH(linkat, AT_FDCWD, path, AT_FDCWD, any_path(AT_FDCWD, true), AT_SYMLINK_FOLLOW);
  }
}

static void change_attributes(int folder) {
  const char *path = any_path(folder, true);
  int flags = MAYBE(3, AT_SYMLINK_NOFOLLOW) | MAYBE(3, AT_EMPTY_PATH);
  struct timespec times[2];
  for (int i = 0; i < 2; i++)
    times[i] = (struct timespec){(time_t)below(1000), ANY_OF(0, 5, 77, UTIME_NOW, UTIME_OMIT, -1)};
  long user = ANY_OF(-1, -1, getuid(), 12345), group = ANY_OF(-1, getgid(), 12345);
  switch (below(folder == AT_FDCWD ? 4 : 7)) {
    case 0: BOTH(fchmodat, folder, path, any_mode()); break;
    case 1: BOTH(fchownat, folder, path, user, group, flags); break;
    case 2: BOTH(utimensat, folder, path, ONE_IN(4) ? NULL : times, flags); break;
    case 3: BOTH(umask, ANY_OF(0, 022, 077, 0277)); break;
    case 4: BOTH(fchmod, folder, any_mode()); break;
    case 5: BOTH(fchown, folder, user, group); break;
    default: BOTH(utimensat, folder, NULL, times, 0);
  }
}

static void ask(int folder) {
  const char *path = any_path(folder, true);
  int flags = MAYBE(3, AT_SYMLINK_NOFOLLOW) | MAYBE(3, AT_EMPTY_PATH);
  switch (below(8)) {
    case 0: BOTH(faccessat2, folder, path, below(9), flags); break;
    case 1: BOTH(readlinkat, folder, path, out.data, ANY_OF(0, 2, 100, 100)); break;
    case 2: BOTH_WITH(normalize_path, getcwd, out.data, ANY_OF(2, PATH_MAX, PATH_MAX)); break;
    case 3: BOTH_WITH(normalize_statx, statx, folder, path, flags, STATX_ALL, out.small); break;
    case 4: BOTH(stat, ANY_OF(0, (long)cliff, (long)"/"), cliff); break;
    default: BOTH_WITH(normalize_status, newfstatat, folder, path, &out.status, flags);
  }
}

void name_step(void) {
  int at = any_folder(), other = any_folder();
  switch (below(20)) {
    case 0:
    case 1:
    case 2: open_path(at); break;
    case 3: BOTH(mkdirat, at, any_path(at, true), any_mode()); break;
    case 4: BOTH(unlinkat, at, any_path(at, true), MAYBE(2, AT_REMOVEDIR)); break;
    case 5: BOTH(symlinkat, any_path(at, false), at, any_path(at, true)); break;
    case 6:
      BOTH(linkat, at, any_path(at, true), other, any_path(other, true),
           MAYBE(2, AT_SYMLINK_FOLLOW));
      break;
    case 7:
    case 8:
      BOTH(renameat2, at, any_path(at, true), other, any_path(other, true),
           ANY_OF(0, 0, 0, RENAME_NOREPLACE, RENAME_EXCHANGE));
      break;
    case 9:
      if (at != AT_FDCWD) BOTH(fchdir, at);
      if (ONE_IN(3)) BOTH(chdir, any_path(AT_FDCWD, true));
      break;
    case 10: list_folder(at); break;
    case 11: use_proc(); break;
    case 12:
    case 13: change_attributes(at); break;
    case 14: BOTH(truncate, any_path(AT_FDCWD, true), any_size()); break;
    case 15: BOTH(mknodat, at, any_path(at, true), ANY_OF(0, S_IFIFO) | any_mode(), 0); break;
    default: ask(at);
  }
}
