#include "rewind/os/os.h"

#include <asm/hwcap2.h>
#include <elf.h>
#include <errno.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/prctl.h>
#include <time.h>

#include "base/syscall.h"

static const Elf64_auxv_t *auxiliary_vector;
static bool can_write_bases;

void os_start(char **envp) {
  while (*envp) envp++;
  auxiliary_vector = (const Elf64_auxv_t *)(envp + 1);
  can_write_bases = os_auxiliary_value(AT_HWCAP2) & HWCAP2_FSGSBASE;
}

uint64_t os_auxiliary_value(uint64_t type) {
  for (const Elf64_auxv_t *entry = auxiliary_vector; entry->a_type; entry++)
    if (entry->a_type == type) return entry->a_un.a_val;
  return 0;
}

bool os_can_write_bases(void) { return can_write_bases; }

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

void os_ring(_Atomic uint32_t *bell) {
  ++*bell;
  raw_syscall(SYS_futex, bell, FUTEX_WAKE, 1);
}
