// siglongjmp abandons frames on the signal stack and on the interrupted one.
#include <setjmp.h>
#include <signal.h>

#include "support/stack.h"

static sigjmp_buf landing;
static char signal_stack[1 << 17];
static void jump(void) { siglongjmp(landing, 1); }
static void handler(int number) { dive(10, jump); }
static void leave(void) { raise(SIGUSR1); }
int main(void) {
  sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
  if (!sigsetjmp(landing, 1)) dive(20, leave);
  for (size_t i = 0; i < sizeof signal_stack; i++) ((volatile char *)signal_stack)[i] = 1;
  return !stack_is_clean();
}
