// Functions that take a path, or fill in a structure of the caller's.

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "rezzan/intercept/landing.h"

// Only the kernel reads a path, and to it a bad pointer is EFAULT.
SPECIALIZED void check_path(const char *path) {
  if (path && access_is_readable(path, 1)) checked_length(path, PATH_MAX, NARROW);
}

#define OPENS_STREAM(name)                                        \
  INTERCEPTOR(FILE *, name, const char *path, const char *mode) { \
    check_path(path);                                             \
    check_string(mode);                                           \
    return REAL(name)(path, mode);                                \
  }

OPENS_STREAM(fopen)
OPENS_STREAM(fopen64)

INTERCEPTOR(DIR *, opendir, const char *path) {
  check_string(path);
  return REAL(opendir)(path);
}

// The body of a function in which the kernel fills `*result_at` unless `call` fails.
#define KERNEL_FILLS(path, call)                                                           \
  {                                                                                        \
    check_path(path);                                                                      \
    size_t room = access_room(result_at, sizeof *result_at);                               \
    int result = call;                                                                     \
    if (result == 0) check_against_room(result_at, sizeof *result_at, room, ACCESS_WRITE); \
    return result;                                                                         \
  }

// clang-format off
#define STATUS_CALLS(bits)                                                                        \
  INTERCEPTOR(int, stat##bits, const char *path, struct stat##bits *result_at)                    \
  KERNEL_FILLS(path, REAL(stat##bits)(path, result_at))                                           \
  INTERCEPTOR(int, lstat##bits, const char *path, struct stat##bits *result_at)                   \
  KERNEL_FILLS(path, REAL(lstat##bits)(path, result_at))                                          \
  INTERCEPTOR(int, fstat##bits, int fd, struct stat##bits *result_at)                             \
  KERNEL_FILLS(NULL, REAL(fstat##bits)(fd, result_at))
// clang-format on

STATUS_CALLS()
STATUS_CALLS(64)

INTERCEPTOR(int, clock_gettime, clockid_t clock, struct timespec *result_at)
KERNEL_FILLS(NULL, REAL(clock_gettime)(clock, result_at))

SPECIALIZED ssize_t read_link(int folder, const char *path, char *to, size_t size, size_t limit) {
  fortify(to, size, limit, NARROW);
  check_path(path);
  struct landing landing = landing_open_for(to, size, min_size(size, PATH_MAX));
  ssize_t length = folder == AT_FDCWD ? REAL(readlink)(path, landing.start, landing.size)
                                      : REAL(readlinkat)(folder, path, landing.start, landing.size);
  LANDING_CLOSE(&landing, length < 0 ? 0 : length);
  return length;
}

INTERCEPTOR(ssize_t, readlink, const char *path, char *to, size_t size) {
  return read_link(AT_FDCWD, path, to, size, UNLIMITED);
}

INTERCEPTOR(ssize_t, __readlink_chk, const char *path, char *to, size_t size, size_t limit) {
  return read_link(AT_FDCWD, path, to, size, limit);
}

INTERCEPTOR(ssize_t, readlinkat, int folder, const char *path, char *to, size_t size) {
  return read_link(folder, path, to, size, UNLIMITED);
}

INTERCEPTOR(ssize_t, __readlinkat_chk, int folder, const char *path, char *to, size_t size,
            size_t limit) {
  return read_link(folder, path, to, size, limit);
}

// Without a buffer, these two allocate their result.

SPECIALIZED char *working_folder(char *to, size_t size, size_t limit) {
  if (!to) return REAL(getcwd)(NULL, size);
  fortify(to, size, limit, NARROW);
  struct landing landing = landing_open(to, size);
  bool found = REAL(getcwd)(landing.start, landing.size);
  LANDING_CLOSE(&landing, landing_extent(&landing, NARROW));
  return found ? to : NULL;
}

INTERCEPTOR(char *, getcwd, char *to, size_t size) { return working_folder(to, size, UNLIMITED); }

INTERCEPTOR(char *, __getcwd_chk, char *to, size_t size, size_t limit) {
  return working_folder(to, size, limit);
}

INTERCEPTOR(char *, realpath, const char *path, char *to) {
  if (path) check_string(path);
  // Before glibc 2.36, dlsym finds an old realpath that insists on a buffer.
  if (!to) return REAL(canonicalize_file_name)(path);
  struct landing landing = landing_open(to, PATH_MAX);
  bool found = REAL(realpath)(path, landing.start);
  LANDING_CLOSE(&landing, landing_extent(&landing, NARROW));
  return found ? to : NULL;
}

SPECIALIZED int poll_list(struct pollfd *list, nfds_t count, int timeout, size_t limit) {
  size_t bytes = to_bytes(count, sizeof *list);
  fortify(list, bytes, limit, NARROW);
  size_t room = access_room(list, bytes);
  int result = REAL(poll)(list, count, timeout);
  if (result >= 0) check_against_room(list, bytes, room, ACCESS_WRITE);
  return result;
}

INTERCEPTOR(int, poll, struct pollfd *list, nfds_t count, int timeout) {
  return poll_list(list, count, timeout, UNLIMITED);
}

INTERCEPTOR(int, __poll_chk, struct pollfd *list, nfds_t count, int timeout, size_t limit) {
  return poll_list(list, count, timeout, limit);
}

INTERCEPTOR(time_t, time, time_t *result_at) {
  if (result_at) check_write(result_at, sizeof *result_at);
  return REAL(time)(result_at);
}

#define SPLITS_TIME(name)                                                  \
  INTERCEPTOR(struct tm *, name, const time_t *moment, struct tm *parts) { \
    check_read(moment, sizeof *moment);                                    \
    check_write(parts, sizeof *parts);                                     \
    return REAL(name)(moment, parts);                                      \
  }

SPLITS_TIME(gmtime_r)
SPLITS_TIME(localtime_r)

// In freed memory a mutex looks locked, so the error would show as a hang.
INTERCEPTOR(int, pthread_mutex_lock, pthread_mutex_t *mutex) {
  check_write(mutex, sizeof *mutex);
  return REAL(pthread_mutex_lock)(mutex);
}
