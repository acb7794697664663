// Scenarios about habits of the kernel that the random calls do not reach.

#include "scenario.h"

#include <dirent.h>
#include <linux/capability.h>
#include <sched.h>
#include <stdint.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <time.h>

// The kernel raises SIGXFSZ, also for a size that the file system would refuse.
SCENARIO(the_file_size_limit_comes_before_the_file_systems) {
  start();
  vfs_set_file_size_limit(sizeof input);
  CHECK(VIRTUAL(creat, "copy", 0600) == 3 && VIRTUAL(ftruncate, 3, sizeof input) == 0);
  CHECK(bailed(VIRTUAL(ftruncate, 3, INT64_MAX), "RLIMIT_FSIZE"));
  CHECK(bailed(VIRTUAL(truncate, "copy", INT64_MAX), "RLIMIT_FSIZE"));
}

static void lock_map_and_close(int operation, short type) {
  CHECK(VIRTUAL(open, "table", O_RDWR | O_CREAT, 0600) == 3 && VIRTUAL(flock, 3, operation) == 0);
  struct flock head = {.l_type = type, .l_len = 10};
  CHECK(VIRTUAL(fcntl, 3, F_OFD_SETLK, &head) == 0);
  CHECK(vfs_descriptor_to_map(3, PROT_READ, MAP_PRIVATE) >= 0 && VIRTUAL(close, 3) == 0);
}

SCENARIO(a_mapping_keeps_the_locks_of_a_closed_file) {
  struct flock whole = {.l_type = F_WRLCK}, tail = {.l_type = F_WRLCK, .l_start = 10};
  start_vfs("input", false);
  lock_map_and_close(LOCK_SH, F_RDLCK);
  checkpoint();
  for (int run = 0; run < 2; run++, next_run()) {
    lock_map_and_close(LOCK_SH, F_RDLCK);
    CHECK(VIRTUAL(open, "table", O_RDWR) == 3 && VIRTUAL(fcntl, 3, F_SETLK, &tail) == 0);
    CHECK(bailed(VIRTUAL(flock, 3, LOCK_EX), "mapping"));
    CHECK(bailed(VIRTUAL(fcntl, 3, F_SETLK, &whole), "mapping"));
    CHECK(VIRTUAL(close, 3) == 0 && VIRTUAL(unlink, "table") == 0);
    lock_map_and_close(LOCK_UN, F_UNLCK);
    lock_map_and_close(LOCK_EX, F_WRLCK);
  }
}

SCENARIO(a_listing_under_way_follows_changes_to_its_names) {
  CHECK(mkdir("folder", 0700) == 0);
  write_file("folder/old", "", 0);
  start();
  CHECK(VIRTUAL(mknod, "folder/new", 0600) == 0 && VIRTUAL(mknod, "folder/last", 0600) == 0);
  _Alignas(struct dirent64) char records[999];
  long fd = VIRTUAL(open, "folder", O_RDONLY), bytes = VIRTUAL(getdents64, fd, records, 24);
  CHECK(bytes == 24 && VIRTUAL(unlink, "folder/old") == 0 && VIRTUAL(unlink, "folder/new") == 0);
  CHECK(VIRTUAL(unlink, "folder/last") == 0 && VIRTUAL(mkdir, "folder/last", 0700) == 0);
  CHECK((bytes = VIRTUAL(getdents64, fd, records, sizeof records)) > 0);
  const struct dirent64 *record = NULL;
  for (long at = 0; at < bytes; at += record->d_reclen) {
    record = (const struct dirent64 *)(records + at);
    CHECK(strcmp(record->d_name, "old") && strcmp(record->d_name, "new"));
  }
  CHECK(!strcmp(record->d_name, "last") && record->d_type == DT_DIR);
}

SCENARIO(made_up_files_have_the_size_of_the_kernels) {
  start();
  int unread = 1;
  CHECK(VIRTUAL(open, "/proc/uptime", O_RDONLY) == 3 && VIRTUAL(lseek, 3, 0, SEEK_END) == -EINVAL);
  CHECK(VIRTUAL(ioctl, 3, FIONREAD, &unread) == 0 && unread == 0);
  CHECK(bailed(vfs_descriptor_to_map(3, PROT_READ, MAP_PRIVATE), "kernel's"));
  CHECK(VIRTUAL(open, "/proc/sys/kernel/random/uuid", O_RDONLY) == 4);
  CHECK(VIRTUAL(read, 4, buffer, 3) == 3 && VIRTUAL(ioctl, 4, FIONREAD, &unread) == 0);
  CHECK(unread == -3 && VIRTUAL(lseek, 4, 0, SEEK_END) == 0);
  CHECK(VIRTUAL(lseek, 4, 0, SEEK_DATA) == -ENXIO && VIRTUAL(read, 4, buffer, 99) == 37);
}

static bool tell_kernel(const char *path, const char *text) {
  int fd = open(path, O_WRONLY);
  return fd >= 0 && write(fd, text, strlen(text)) > 0 && close(fd) == 0;
}

// As in a container without root. Returns false if the system gives no such namespace.
static bool become_user_7_of_group_9(void) {
  char users[32], groups[32];
  snprintf(users, sizeof users, "7 %u 1", geteuid());
  snprintf(groups, sizeof groups, "9 %u 1", getegid());
  return unshare(CLONE_NEWUSER) == 0 && tell_kernel("/proc/self/uid_map", users) &&
         tell_kernel("/proc/self/setgroups", "deny") && tell_kernel("/proc/self/gid_map", groups) &&
         syscall(SYS_capset, &(struct __user_cap_header_struct){_LINUX_CAPABILITY_VERSION_3, 0},
                 (struct __user_cap_data_struct[2]){0}) == 0;
}

SCENARIO(an_owner_has_to_exist_in_the_user_namespace) {
  // The VFS has to reach its working directory, now without root's powers.
  if (!getcwd(buffer, sizeof buffer) || !become_user_7_of_group_9() || access(buffer, X_OK)) return;
  start();
  for (int run = 0; run < 2; run++, next_run()) {
    long fd = VIRTUAL(memfd_create, "owned", 0);
    CHECK(VIRTUAL(fchown, fd, 7, 9) == 0 && VIRTUAL(fchown, fd, -1, -1) == 0);
    CHECK(VIRTUAL(fchown, fd, 6, -1) == -EINVAL && VIRTUAL(fchown, fd, 8, 9) == -EINVAL);
    CHECK(VIRTUAL(fchown, fd, 7, 7) == -EINVAL);
  }
}

static int64_t nanoseconds(struct timespec time) { return time.tv_sec * 1000000000 + time.tv_nsec; }

// A program that skips its work while the output is newer than the input would never do it.
SCENARIO(what_a_plain_fork_wrote_is_not_newer_than_the_input) {
  start();
  CHECK(VIRTUAL(stat, "input", &status) == 0 && usleep(30000) == 0);
  int64_t began = nanoseconds(status.st_mtim);
  write_file("output", "x", 1);
  CHECK(VIRTUAL(stat, "output", &status) == 0);
  CHECK(nanoseconds(status.st_mtim) <= began && nanoseconds(status.st_ctim) <= began);
  const time_t far = INT32_MAX - 1;
  const struct timespec times[2] = {{far, 0}, {far, 0}};
  CHECK(VIRTUAL(utimensat, AT_FDCWD, "output", times, 0) == 0);
  CHECK(VIRTUAL(stat, "output", &status) == 0 && status.st_mtime == far);
  write_file("dated", "x", 1);
  CHECK(utimensat(AT_FDCWD, "dated", times, 0) == 0);
  CHECK(VIRTUAL(stat, "dated", &status) == 0 && status.st_mtime == far);
}
