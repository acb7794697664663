// The stack ends where this run's limit says, however far an earlier run has grown it.
// mode: fork-ok
#include "check.h"

#include <signal.h>
#include <sys/resource.h>

static void leave(int number) { _exit(3); }

int main(int argc, char **argv) {
  static char room[1 << 16];
  struct rlimit limit;
  int c = first_byte(argv[1]);
  CHECK(sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, NULL) == 0);
  sigaction(SIGSEGV, &(struct sigaction){.sa_handler = leave, .sa_flags = SA_ONSTACK}, NULL);
  CHECK(getrlimit(RLIMIT_STACK, &limit) == 0);
  if (c & 1) limit.rlim_cur = c & 2 ? 1 << 20 : 64 << 20;
  setrlimit(RLIMIT_STACK, &limit);
  ((volatile char *)__builtin_frame_address(0))[c & 4 ? -(12 << 20) : -(2 << 20)] = 0;
  return 0;
}
