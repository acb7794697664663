#include "rewind/calls/kernel_files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/syscall.h"
#include "rewind/os/private_fds.h"
#include "rewind/run/run.h"
#include "rewind/signals/timers.h"

// A descriptor that was open at the snapshot.
struct inherited {
  int fd;
  int flags;
  int spare;         // A private copy to put back from, once a run has needed one; or 0.
  bool is_harmless;  // The null device, or the input, which is written anew for each changed.
  bool is_changed;
};

static struct inherited inherited[64];
static size_t inherited_count;
static bool has_too_many;
static struct stat input_file;  // If it is standard input.
static int snapshot_folder, snapshot_umask;

static struct {
  int created;
  bool folder, umask;
  bool has_streams;  // Pipes, sockets or the like.
} changed;

static bool is_null_device(const struct stat *file) {
  return S_ISCHR(file->st_mode) && file->st_rdev == (1 << 8 | 3);
}

static bool is_input(const struct stat *file) {
  return S_ISREG(file->st_mode) && file->st_ino == input_file.st_ino &&
         file->st_dev == input_file.st_dev;
}

static void adopt(int fd) {
  struct stat file = {0};
  if (private_fds_include(fd)) return;
  has_too_many |= inherited_count == COUNT_OF(inherited);
  if (has_too_many) return;
  raw_syscall(SYS_fstat, fd, &file);
  inherited[inherited_count++] =
      (struct inherited){fd, (int)raw_syscall(SYS_fcntl, fd, F_GETFD),
                         .is_harmless = is_null_device(&file) || is_input(&file)};
}

static const char *adopt_all(void) {
  for (size_t i = 0; i < inherited_count; i++)
    if (inherited[i].spare > 0) raw_syscall(SYS_close, inherited[i].spare);
  inherited_count = 0;
  changed = (__typeof__(changed)){0};
  return private_fds_visit_all(adopt) && !has_too_many ? NULL
                                                       : "the program has too many open files";
}

const char *kernel_files_start(bool input_is_stdin) {
  if (input_is_stdin) raw_syscall(SYS_fstat, STDIN_FILENO, &input_file);
  return adopt_all();
}

// What set-up has opened counts as shared from now on: later runs would see what is done to it.
const char *kernel_files_checkpoint(void) {
  const char *problem = adopt_all();
  if (problem) return problem;
  snapshot_folder = private_fds_move(raw_syscall(SYS_open, ".", O_PATH | O_CLOEXEC));
  snapshot_umask = (int)raw_syscall(SYS_umask, 0);
  raw_syscall(SYS_umask, snapshot_umask);
  return snapshot_folder < 0 ? "the working directory cannot be opened" : NULL;
}

static long bail(void) { return run_bail(WHY_QUOTA, "uses more descriptors than can be tracked"); }

static long bail_on_change(void) {
  return run_bail(WHY_OUTSIDE, "changes something outside the process, and the VFS is off");
}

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
  if (fd > changed.created) changed.created = fd;
  return CALL_DIRECT;
}

static long control(const struct call *call) {
  int fd = (int)call->arg[0], command = (int)call->arg[1];
  if (command == F_DUPFD || command == F_DUPFD_CLOEXEC) return place_duplicate((int)call->arg[2]);
  if (command != F_GETFD && command != F_SETFD && command != F_GETFL && is_shared(fd))
    return bail_on_change();
  return command == F_SETFD ? keep_spares(fd, fd) : CALL_DIRECT;
}

static long prepare_open(int folder_fd, long path, long flags) {
  struct stat file = {0};
  if ((flags & (O_ACCMODE | O_CREAT | O_TRUNC)) == O_RDONLY || (flags & O_TMPFILE) == O_TMPFILE)
    return CALL_DIRECT;
  raw_syscall(SYS_newfstatat, folder_fd, path, &file, 0);
  return is_null_device(&file) ? CALL_DIRECT : bail_on_change();
}

static long prepare(const struct call *call) {
  int fd = (int)call->arg[0], second = (int)call->arg[1];
  switch (call->number) {
    case SYS_open: return prepare_open(AT_FDCWD, call->arg[0], call->arg[1]);
    case SYS_openat: return prepare_open(fd, call->arg[1], call->arg[2]);
    case SYS_close: return private_fds_include(fd) ? -EBADF : keep_spares(fd, fd);
    case SYS_close_range: return close_range_below_ours(call);
    case SYS_dup2:
    case SYS_dup3:
      return place_duplicate(second) == CALL_BAIL ? CALL_BAIL : keep_spares(second, second);
    case SYS_fcntl: return control(call);
    case SYS_ioctl:
      return second == FIOCLEX || second == FIONCLEX ? keep_spares(fd, fd) : CALL_DIRECT;
    case SYS_chdir:
    case SYS_fchdir: changed.folder = true; return CALL_DIRECT;
    case SYS_umask: changed.umask = true; return CALL_DIRECT;
    default: return CALL_DIRECT;
  }
}

// The kernel knows nothing of the target's timers and signals, so they would not end such a call.
static bool may_wait(const struct call *call) {
  long number = call->number;
  return changed.has_streams || number == SYS_poll || number == SYS_ppoll || number == SYS_select ||
         number == SYS_pselect6;
}

// Direct calls do not return to the gate, so only a count tells when a run nears our descriptors.
long kernel_files_call(const struct call *call, unsigned traits) {
  int fd = (int)call->arg[0];
  // Any path may lead to the input.
  if (run.phase == PHASE_START_UP) return CALL_NEEDS_INPUT;
  if ((traits & TRAIT_CHANGES_OUTSIDE) || ((traits & TRAIT_MOVES_DATA) && is_shared(fd)))
    return bail_on_change();
  if ((traits & TRAIT_TAKES_FD) && private_fds_include(fd)) return bail();
  if (traits & TRAIT_CREATES_FD) changed.created += 2;
  if (changed.created + (int)inherited_count >= private_fds_first()) return bail();
  changed.has_streams |= (traits & TRAIT_CREATES_FD) && call->number != SYS_openat;
  if ((timers_are_armed() || signals_are_pending()) && may_wait(call))
    return run_bail(WHY_OUTSIDE, "may wait in the kernel for a signal, and the VFS is off");
  return prepare(call);
}

long kernel_files_to_map(int fd, int flags) {
  if (run.phase == PHASE_START_UP) return CALL_NEEDS_INPUT;
  if (fd < 0) return -EBADF;
  bool may_write =
      (flags & MAP_SHARED) && (raw_syscall(SYS_fcntl, fd, F_GETFL) & O_ACCMODE) == O_RDWR;
  if (may_write && (is_shared(fd) || !run_has_snapshot())) return bail_on_change();
  return private_fds_include(fd) ? bail() : fd;
}

static bool put_back(struct inherited *entry) {
  if (!entry->is_changed) return true;
  entry->is_changed = false;
  return raw_syscall(SYS_dup3, entry->spare, entry->fd, entry->flags ? O_CLOEXEC : 0) >= 0;
}

static void close_between(int below, int above) {
  if (changed.created && below + 1 < above) raw_syscall(SYS_close_range, below + 1, above - 1, 0);
}

bool kernel_files_rewind(void) {
  bool is_whole = true;
  int previous = -1;
  for (struct inherited *entry = inherited; entry < inherited + inherited_count; entry++) {
    close_between(previous, entry->fd);
    is_whole &= put_back(entry);
    previous = entry->fd;
  }
  close_between(previous, private_fds_first());
  if (changed.folder) is_whole &= raw_syscall(SYS_fchdir, snapshot_folder) == 0;
  if (changed.umask) raw_syscall(SYS_umask, snapshot_umask);
  changed = (__typeof__(changed)){0};
  return is_whole;
}
