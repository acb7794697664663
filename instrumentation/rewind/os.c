#include "rewind/os.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <time.h>

#include "base/syscall.h"

uint64_t os_now_ns(void) {
  struct timespec now = {0};
  raw_syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
  return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

void os_exit(int status) {
  for (;;) raw_syscall(SYS_exit_group, status);
}

static size_t transfer(long number, int fd, uintptr_t buffer, size_t bytes) {
  size_t done = 0;
  while (done < bytes) {
    long moved = raw_syscall(number, fd, buffer + done, bytes - done);
    if (moved == -EINTR) continue;
    if (moved <= 0) break;
    done += moved;
  }
  return done;
}

size_t os_read(int fd, void *buffer, size_t bytes) {
  return transfer(SYS_read, fd, (uintptr_t)buffer, bytes);
}

bool os_write(int fd, const void *buffer, size_t bytes) {
  return transfer(SYS_write, fd, (uintptr_t)buffer, bytes) == bytes;
}

uint64_t os_change_mask(int how, uint64_t signals) {
  uint64_t before = 0;
  raw_syscall(SYS_rt_sigprocmask, how, &signals, &before, sizeof signals);
  return before;
}

void os_die_with(int parent) {
  raw_syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
  if (raw_syscall(SYS_getppid) != parent) os_exit(1);
}

bool os_has_threads(void) {
  // The folder has a link for each thread, besides the two of any folder.
  struct stat tasks = {0};
  return raw_syscall(SYS_stat, "/proc/self/task", &tasks) == 0 && tasks.st_nlink > 3;
}
