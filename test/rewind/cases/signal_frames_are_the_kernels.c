// Handlers nest, queue in order, get clean floating-point modes, and may change their context.
// flags: -lm
#include "check.h"

#include <fenv.h>
#include <signal.h>
#include <ucontext.h>

static char order[16], stack[1 << 16];
static int count;

static void note(int number, siginfo_t *info, void *context) {
  CHECK(fegetround() == FE_TONEAREST && fesetround(FE_DOWNWARD) == 0);
  order[count++] = (char)info->si_int;
}

static void skip(int number, siginfo_t *info, void *given) {
  ucontext_t *context = given;
  stack_t state;
  CHECK(sigaltstack(NULL, &state) == 0 && state.ss_flags == SS_ONSTACK);
  CHECK(sigaltstack(&state, NULL) == -1 && errno == EPERM && context->uc_stack.ss_sp == stack);
  CHECK((greg_t)info->si_addr == context->uc_mcontext.gregs[REG_RIP]);
  CHECK(context->uc_mcontext.gregs[REG_TRAPNO] == 6);
  context->uc_mcontext.gregs[REG_RIP] += 2;
  context->uc_mcontext.gregs[REG_RCX] = 42;
  context->uc_mcontext.fpregs->_xmm[1].element[0]++;
  sigaddset(&context->uc_sigmask, SIGUSR2);
}

static void queue(int number, char label) {
  CHECK(sigaction(number, &(struct sigaction){.sa_sigaction = note, .sa_flags = SA_SIGINFO}, 0) ==
        0);
  CHECK(sigqueue(getpid(), number, (union sigval){.sival_int = label}) == 0);
}

int main(int argc, char **argv) {
  sigset_t all, before;
  int lane = first_byte(argv[1]), expected = lane + 1;
  sigfillset(&all);
  CHECK(fesetround(FE_UPWARD) == 0 && sigprocmask(SIG_BLOCK, &all, &before) == 0);
  queue(SIGRTMIN, 'a'), queue(SIGRTMIN, 'b'), queue(SIGUSR1, 'c'), queue(SIGUSR1, 'd');
  CHECK(sigprocmask(SIG_SETMASK, &before, NULL) == 0);
  CHECK(!strcmp(order, "abc") && fegetround() == FE_UPWARD);

  struct sigaction action = {.sa_sigaction = skip, .sa_flags = SA_SIGINFO | SA_ONSTACK};
  CHECK(sigaltstack(&(stack_t){stack, 0, sizeof stack}, NULL) == 0);
  CHECK(sigaction(SIGILL, &action, NULL) == 0);
  long rcx = 0;
  __asm__ volatile("movd %1, %%xmm1; ud2; movd %%xmm1, %1" : "+c"(rcx), "+r"(lane) : : "xmm1");
  CHECK(rcx == 42 && lane == expected);
  CHECK(sigprocmask(SIG_BLOCK, NULL, &all) == 0 && sigismember(&all, SIGUSR2));
  return 0;
}
