#include "rewind/calls/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/syscall.h"
#include "rewind/calls/signals.h"
#include "rewind/input.h"
#include "rewind/worker/gate.h"
#include "rewind/worker/private_fds.h"

enum trait {
  KNOWN = 1,
  TAKES_FD = 2,    // As its first argument.
  CREATES_FD = 4,  // At most two.
  MOVES_DATA = 8,  // Through that descriptor: a change outside, if other processes share it.
  CHANGES_OUTSIDE = 16,
};

// clang-format off
#define LOOKS(name) [SYS_##name] = KNOWN
#define LOOKS_AT_FD(name) [SYS_##name] = (KNOWN | TAKES_FD)
#define CREATES(name) [SYS_##name] = (KNOWN | CREATES_FD)
#define CREATES_FROM_FD(name) [SYS_##name] = (KNOWN | TAKES_FD | CREATES_FD)
#define MOVES(name) [SYS_##name] = (KNOWN | TAKES_FD | MOVES_DATA)
#define CHANGES(name) [SYS_##name] = (KNOWN | CHANGES_OUTSIDE)
#define CHANGES_BY_FD(name) [SYS_##name] = (KNOWN | TAKES_FD | CHANGES_OUTSIDE)

static const uint8_t traits[CONTROL_SYSCALLS] = {
  LOOKS(stat), LOOKS(lstat), LOOKS(access), LOOKS(readlink), LOOKS(getcwd), LOOKS(statfs),
  LOOKS(getxattr), LOOKS(lgetxattr), LOOKS(listxattr), LOOKS(llistxattr), LOOKS(poll), LOOKS(ppoll),
  LOOKS(select), LOOKS(pselect6), LOOKS(chdir), LOOKS(umask), LOOKS(close), LOOKS(close_range),
  LOOKS_AT_FD(fstat), LOOKS_AT_FD(newfstatat), LOOKS_AT_FD(statx), LOOKS_AT_FD(faccessat),
  LOOKS_AT_FD(faccessat2), LOOKS_AT_FD(readlinkat), LOOKS_AT_FD(fstatfs), LOOKS_AT_FD(fgetxattr),
  LOOKS_AT_FD(flistxattr), LOOKS_AT_FD(pread64), LOOKS_AT_FD(preadv), LOOKS_AT_FD(fadvise64),
  LOOKS_AT_FD(readahead), LOOKS_AT_FD(sync_file_range),
  LOOKS_AT_FD(fsync), LOOKS_AT_FD(fdatasync), LOOKS_AT_FD(fchdir),
  LOOKS_AT_FD(getsockname), LOOKS_AT_FD(getpeername), LOOKS_AT_FD(getsockopt),
  CREATES(open), CREATES(pipe), CREATES(pipe2), CREATES(socket), CREATES(socketpair),
  CREATES(eventfd), CREATES(eventfd2), CREATES(epoll_create), CREATES(epoll_create1),
  CREATES(memfd_create), CREATES(timerfd_create), CREATES(signalfd), CREATES(signalfd4),
  CREATES(inotify_init), CREATES(inotify_init1),
  CREATES_FROM_FD(openat), CREATES_FROM_FD(dup), CREATES_FROM_FD(dup2), CREATES_FROM_FD(dup3),
  CREATES_FROM_FD(fcntl),
  MOVES(read), MOVES(readv), MOVES(preadv2), MOVES(write), MOVES(writev), MOVES(pwrite64),
  MOVES(pwritev), MOVES(pwritev2), MOVES(lseek), MOVES(getdents), MOVES(getdents64), MOVES(ioctl),
  MOVES(ftruncate), MOVES(fallocate), MOVES(flock), MOVES(sendfile), MOVES(sendto), MOVES(recvfrom),
  MOVES(sendmsg), MOVES(sendmmsg), MOVES(shutdown), MOVES(listen), MOVES(setsockopt),
  MOVES(epoll_ctl), MOVES(epoll_wait), MOVES(epoll_pwait), MOVES(timerfd_settime),
  MOVES(timerfd_gettime), MOVES(inotify_add_watch), MOVES(inotify_rm_watch),
  CHANGES(truncate), CHANGES(rename), CHANGES(mkdir), CHANGES(rmdir), CHANGES(link), CHANGES(unlink),
  CHANGES(symlink), CHANGES(symlinkat), CHANGES(chmod), CHANGES(chown), CHANGES(lchown),
  CHANGES(utime), CHANGES(utimes), CHANGES(mknod), CHANGES(setxattr), CHANGES(removexattr),
  CHANGES_BY_FD(renameat), CHANGES_BY_FD(renameat2), CHANGES_BY_FD(mkdirat), CHANGES_BY_FD(linkat),
  CHANGES_BY_FD(unlinkat), CHANGES_BY_FD(fchmod), CHANGES_BY_FD(fchmodat), CHANGES_BY_FD(fchown),
  CHANGES_BY_FD(fchownat), CHANGES_BY_FD(utimensat), CHANGES_BY_FD(mknodat), CHANGES_BY_FD(bind),
  CHANGES_BY_FD(connect), CHANGES_BY_FD(copy_file_range), CHANGES_BY_FD(splice),
  [SYS_creat] = KNOWN | CREATES_FD | CHANGES_OUTSIDE,
  [SYS_accept] = KNOWN | TAKES_FD | CREATES_FD | MOVES_DATA,
  [SYS_accept4] = KNOWN | TAKES_FD | CREATES_FD | MOVES_DATA,
  [SYS_recvmsg] = KNOWN | TAKES_FD | CREATES_FD | MOVES_DATA,
  [SYS_recvmmsg] = KNOWN | TAKES_FD | CREATES_FD | MOVES_DATA,
};
// clang-format on

// A descriptor that was open at the snapshot.
struct inherited {
  int fd;
  int flags;
  int spare;         // A private copy to put back from, once a run has needed one; or 0.
  bool is_harmless;  // The null device, or the input, which is written anew for each run.
  bool is_changed;
};

static struct inherited inherited[64];
static size_t inherited_count;
static bool has_too_many;
static int snapshot_folder, snapshot_umask;

static struct {
  int created;
  bool changed_outside, changed_folder, changed_umask;
} run;

static void adopt(int fd) {
  struct stat file = {0};
  if (private_fds_include(fd)) return;
  has_too_many |= inherited_count == COUNT_OF(inherited);
  if (has_too_many) return;
  raw_syscall(SYS_fstat, fd, &file);
  bool is_null = S_ISCHR(file.st_mode) && file.st_rdev == (1 << 8 | 3);
  inherited[inherited_count++] = (struct inherited){
      fd, (int)raw_syscall(SYS_fcntl, fd, F_GETFD),
      .is_harmless = is_null || (fd == STDIN_FILENO && input.route == INPUT_AS_STDIN)};
}

const char *descriptors_start(void) {
  if (!private_fds_visit_all(adopt) || has_too_many) return "the program has too many open files";
  snapshot_folder = private_fds_move(raw_syscall(SYS_open, ".", O_PATH | O_CLOEXEC));
  snapshot_umask = (int)raw_syscall(SYS_umask, 0);
  raw_syscall(SYS_umask, snapshot_umask);
  return snapshot_folder < 0 ? "the working directory cannot be opened" : NULL;
}

bool descriptors_handle(long syscall_number) {
  return (unsigned long)syscall_number < COUNT_OF(traits) && traits[syscall_number];
}

bool descriptors_changed_outside(void) { return run.changed_outside; }

static long bail(void) { return gate_bail("uses more descriptors than can be tracked"); }

static bool is_shared(int fd) {
  for (const struct inherited *entry = inherited; entry < inherited + inherited_count; entry++)
    if (entry->fd == fd) return !entry->is_harmless && !entry->is_changed;
  return false;
}

// The run is about to close or replace the descriptors from `first` to `last`, or set their flags.
static long keep_spares(unsigned first, unsigned last) {
  for (struct inherited *entry = inherited; entry < inherited + inherited_count; entry++) {
    if ((unsigned)entry->fd < first || (unsigned)entry->fd > last) continue;
    if (entry->spare <= 0) entry->spare = private_fds_copy(entry->fd);
    if (entry->spare < 0) return bail();
    entry->is_changed = true;
  }
  return CALL_DIRECT;
}

static long close_range_below_ours(const struct call *call) {
  unsigned first = call->arg[0], last = call->arg[1], highest = private_fds_first() - 1;
  if (first > last) return -EINVAL;
  if (first > highest) return 0;
  if (keep_spares(first, last) == CALL_BAIL) return CALL_BAIL;
  return raw_syscall(SYS_close_range, first, min_size(last, highest), call->arg[2]);
}

// Duplicates at a number of the caller's choice raise the count as far as it takes to cover that.
static long place_duplicate(int fd) {
  if (private_fds_include(fd)) return bail();
  if (fd > run.created) run.created = fd;
  return CALL_DIRECT;
}

static long control(const struct call *call) {
  int fd = (int)call->arg[0], command = (int)call->arg[1];
  if (command == F_DUPFD || command == F_DUPFD_CLOEXEC) return place_duplicate((int)call->arg[2]);
  run.changed_outside |= command != F_GETFD && command != F_GETFL && is_shared(fd);
  return command == F_SETFD ? keep_spares(fd, fd) : CALL_DIRECT;
}

static long note_open(long flags) {
  run.changed_outside |= (flags & (O_ACCMODE | O_CREAT | O_TRUNC)) != O_RDONLY;
  return CALL_DIRECT;
}

static long prepare(const struct call *call) {
  int fd = (int)call->arg[0], second = (int)call->arg[1];
  switch (call->number) {
    case SYS_open: return note_open(call->arg[1]);
    case SYS_openat: return note_open(call->arg[2]);
    case SYS_close: return private_fds_include(fd) ? -EBADF : keep_spares(fd, fd);
    case SYS_close_range: return close_range_below_ours(call);
    case SYS_dup2:
    case SYS_dup3:
      return place_duplicate(second) == CALL_BAIL ? CALL_BAIL : keep_spares(second, second);
    case SYS_fcntl: return control(call);
    case SYS_ioctl:
      return second == FIOCLEX || second == FIONCLEX ? keep_spares(fd, fd) : CALL_DIRECT;
    case SYS_chdir:
    case SYS_fchdir: run.changed_folder = true; return CALL_DIRECT;
    case SYS_umask: run.changed_umask = true; return CALL_DIRECT;
    default: return CALL_DIRECT;
  }
}

// Direct calls do not return to the gate, so only a count tells when a run nears our descriptors.
long descriptors_call(const struct call *call) {
  int fd = (int)call->arg[0], trait = traits[call->number];
  if ((trait & TAKES_FD) && private_fds_include(fd)) return bail();
  if (trait & CREATES_FD) run.created += 2;
  if (run.created + (int)inherited_count >= private_fds_first()) return bail();
  // Pipes and sockets raise signals.
  if ((trait & CREATES_FD) && call->number != SYS_openat) signals_expect();
  run.changed_outside |= (trait & CHANGES_OUTSIDE) || ((trait & MOVES_DATA) && is_shared(fd));
  return prepare(call);
}

long descriptors_to_map(int fd, int flags) {
  if (fd < 0) return -EBADF;
  run.changed_outside |= (flags & MAP_SHARED) && is_shared(fd);
  return private_fds_include(fd) ? bail() : fd;
}

static bool put_back(struct inherited *entry) {
  if (!entry->is_changed) return true;
  entry->is_changed = false;
  return raw_syscall(SYS_dup3, entry->spare, entry->fd, entry->flags ? O_CLOEXEC : 0) >= 0;
}

static void close_between(int below, int above) {
  if (run.created && below + 1 < above) raw_syscall(SYS_close_range, below + 1, above - 1, 0);
}

bool descriptors_rewind(void) {
  bool is_whole = true;
  int previous = -1;
  for (struct inherited *entry = inherited; entry < inherited + inherited_count; entry++) {
    close_between(previous, entry->fd);
    is_whole &= put_back(entry);
    previous = entry->fd;
  }
  close_between(previous, private_fds_first());
  if (run.changed_folder) is_whole &= raw_syscall(SYS_fchdir, snapshot_folder) == 0;
  if (run.changed_umask) raw_syscall(SYS_umask, snapshot_umask);
  run = (__typeof__(run)){0};
  return is_whole;
}
