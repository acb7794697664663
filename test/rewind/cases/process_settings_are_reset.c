// prctl settings, affinity, locked memory, timer ids and the environment do not carry over.
#include "check.h"

#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>

int main(int argc, char **argv) {
  static char secret[64];
  int c = first_byte(argv[1]), id = -1;
  cpu_set_t cpus;
  struct rlimit stack;
  CHECK(prctl(PR_GET_DUMPABLE) == 1 && prctl(PR_GET_KEEPCAPS) == 0 && !getenv("SEEN"));
  CHECK(getrlimit(RLIMIT_STACK, &stack) == 0 && stack.rlim_max != 1 << 20);
  CHECK(syscall(SYS_timer_create, CLOCK_MONOTONIC, NULL, &id) == 0 && id == 0);
  CHECK(sched_getaffinity(0, sizeof cpus, &cpus) == 0);
  int count = CPU_COUNT(&cpus);
  if (c & 1) CHECK(prctl(PR_SET_DUMPABLE, 0) == 0 && prctl(PR_GET_DUMPABLE) == 0);
  if (c & 2) CHECK(prctl(PR_SET_KEEPCAPS, 1) == 0 && mlock(secret, sizeof secret) == 0);
  if (c & 4) CHECK(setrlimit(RLIMIT_STACK, &(struct rlimit){1 << 20, 1 << 20}) == 0);
  CPU_ZERO(&cpus);
  CPU_SET(sched_getcpu(), &cpus);
  CHECK(sched_setaffinity(0, sizeof cpus, &cpus) == 0 && setenv("SEEN", "1", 1) == 0);
  return count & 0x7f;
}
