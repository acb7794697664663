// The functions of libc through which the server hears the engine. Each passes on every call that
// is not about a fork server's pipes or the input file.
#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <unistd.h>

#include "server/conversation.h"
#include "server/crashes.h"
#include "server/input.h"
#include "server/launch.h"

#define EXPORTED __attribute__((visibility("default")))
#define ALIAS_OF(name) __attribute__((visibility("default"), alias(#name)))
#define IS_FROM_ENGINE() (control && server_is_engine_code(__builtin_return_address(0)))

#define NEXT(name)                                               \
  ({                                                             \
    static __typeof__(&(name)) next;                             \
    if (!next) next = (__typeof__(next))dlsym(RTLD_NEXT, #name); \
    next;                                                        \
  })

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved.

EXPORTED int pipe(int ends[2]) {
  int result = NEXT(pipe)(ends);
  if (result == 0 && IS_FROM_ENGINE()) launch_note_pipe(ends);
  return result;
}

EXPORTED pid_t setsid(void) {
  return IS_FROM_ENGINE() && launch_defers_session() ? getpid() : NEXT(setsid)();
}

EXPORTED int dup2(int from, int to) {
  if (IS_FROM_ENGINE()) launch_note_duplicate(from, to);
  return NEXT(dup2)(from, to);
}

EXPORTED int setrlimit(__rlimit_resource_t resource, const struct rlimit *limit) {
  struct rlimit wanted = *limit;
  if (resource == RLIMIT_AS && IS_FROM_ENGINE()) launch_adjust_memory_limit(&wanted);
  return NEXT(setrlimit)(resource, &wanted);
}

EXPORTED int execv(const char *path, char *const argv[]) {
  if (IS_FROM_ENGINE()) launch_become_target(path);
  return NEXT(execv)(path, argv);
}

EXPORTED ssize_t read(int fd, void *buffer, size_t bytes) {
  if (!IS_FROM_ENGINE()) return NEXT(read)(fd, buffer, bytes);
  ssize_t result;
  if (conversation_gives(fd, buffer, bytes, &result)) return result;
  result = NEXT(read)(fd, buffer, bytes);
  conversation_note_read(fd, buffer, result);
  return result;
}

EXPORTED ssize_t write(int fd, const void *buffer, size_t bytes) {
  bool is_taken = IS_FROM_ENGINE() &&
                  (input_takes_write(fd, buffer, bytes) || conversation_takes(fd, buffer, bytes));
  return is_taken ? (ssize_t)bytes : NEXT(write)(fd, buffer, bytes);
}

EXPORTED int select(int count, fd_set *readable, fd_set *writable, fd_set *failed,
                    struct timeval *timeout) {
  if (!IS_FROM_ENGINE() || !readable || !timeout || !conversation_awaits_limit(count - 1))
    return NEXT(select)(count, readable, writable, failed, timeout);
  if (conversation_run(count - 1, timeout->tv_sec * NS_PER_SECOND + timeout->tv_usec * 1000))
    return 1;
  FD_CLR(count - 1, readable);
  *timeout = (struct timeval){0};
  return 0;
}

EXPORTED int poll(struct pollfd *watches, nfds_t count, int timeout_ms) {
  if (!IS_FROM_ENGINE() || count != 1 || !conversation_awaits_limit(watches->fd))
    return NEXT(poll)(watches, count, timeout_ms);
  bool is_in_time = conversation_run(watches->fd, (unsigned)timeout_ms * NS_PER_MS);
  watches->revents = is_in_time ? POLLIN : 0;
  return is_in_time;
}

EXPORTED int open(const char *path, int flags, ...) {
  va_list arguments;
  va_start(arguments, flags);
  mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(arguments, mode_t) : 0;
  va_end(arguments);
  if (!(flags & O_CREAT) || !IS_FROM_ENGINE()) return NEXT(open)(path, flags, mode);
  int fd = input_takes_open(path, mode);
  if (fd >= 0) return fd;
  crashes_note_new_file(path);
  return NEXT(open)(path, flags, mode);
}

EXPORTED int unlink(const char *path) {
  return IS_FROM_ENGINE() && input_takes_unlink(path) ? 0 : NEXT(unlink)(path);
}

EXPORTED off_t lseek(int fd, off_t offset, int whence) {
  bool is_taken = !offset && whence == SEEK_SET && IS_FROM_ENGINE() && input_takes_rewind(fd);
  return is_taken ? 0 : NEXT(lseek)(fd, offset, whence);
}

EXPORTED int ftruncate(int fd, off_t bytes) {
  return IS_FROM_ENGINE() && input_takes_truncation(fd) ? 0 : NEXT(ftruncate)(fd, bytes);
}

EXPORTED int close(int fd) {
  if (!IS_FROM_ENGINE()) return NEXT(close)(fd);
  if (input_takes_close(fd)) return 0;
  conversation_note_close(fd);
  return NEXT(close)(fd);
}

ALIAS_OF(open) int open64(const char *path, int flags, ...);
ALIAS_OF(lseek) off64_t lseek64(int fd, off64_t offset, int whence);
ALIAS_OF(ftruncate) int ftruncate64(int fd, off64_t bytes);
ALIAS_OF(setrlimit) int setrlimit64(__rlimit_resource_t resource, const struct rlimit64 *limit);

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
