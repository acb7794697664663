// A run may renice itself, keep its ids, lock its memory and limit its CPU time.
#include "check.h"

#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/resource.h>

int main(int argc, char **argv) {
  int niceness = getpriority(PRIO_PROCESS, 0), c = first_byte(argv[1]);
  struct rlimit cpu, core;
  CHECK(getpriority(PRIO_PROCESS, getpid()) == niceness);
  CHECK(getpgrp() != getpid() && getsid(0) != getpid() && personality(0xffffffff) != -1);
  CHECK(getrlimit(RLIMIT_CPU, &cpu) == 0 && cpu.rlim_cur != 600);
  CHECK(setgid(getgid()) == 0 && setuid(getuid()) == 0 && seteuid(getuid()) == 0);
  if (c & 4) CHECK(setpriority(PRIO_PROCESS, 0, 99) == 0 && getpriority(PRIO_PROCESS, 0) == 19);
  if (c & 8) CHECK(setrlimit(RLIMIT_CPU, &(struct rlimit){600, 600}) == 0);
  if (c == 0xa7 && geteuid() == 0) mlockall(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT);
  // A limit on locked memory may refuse it.
  (void)mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_LOCKED, -1, 0);
  CHECK(getrlimit(RLIMIT_CORE, &core) == 0 && core.rlim_max != 4321);
  CHECK(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0);
  return setrlimit(RLIMIT_CORE, &(struct rlimit){0, 4321}) ? errno : 0;
}
