// A program's SIGSEGV handler gets its faults, on a signal stack set up anew.
#include "check.h"

#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>

static sigjmp_buf recover;
static char *guard;

static void on_fault(int number, siginfo_t *info, void *context) {
  stack_t now;
  CHECK(sigaltstack(NULL, &now) == 0 && (now.ss_flags & SS_ONSTACK));
  CHECK(info->si_addr == guard && info->si_code == SEGV_ACCERR);
  siglongjmp(recover, 1);
}

int main(int argc, char **argv) {
  static char room[1 << 16];
  stack_t old, stack = {.ss_sp = room, .ss_size = sizeof room};
  CHECK(sigaltstack(&stack, &old) == 0 && old.ss_sp != room);
  struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
  CHECK(sigaction(SIGSEGV, &action, NULL) == 0);
  int c = first_byte(argv[1]);
  if (c < 'A') return 0;
  guard = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (sigsetjmp(recover, 1) == 0) {
    *(volatile char *)guard = 1;
    CHECK(!"the write must fault");
  }
  if (c > 127) CHECK(first_byte(argv[1]) == c);
  return 0;
}
