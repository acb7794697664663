#include "rezzan/fault.h"

#include <signal.h>

#include "base/syscall.h"
#include "rezzan/interpose.h"
#include "rezzan/memory.h"
#include "rezzan/report.h"

#define SIGNAL_STACK_BYTES (128UL << 10)

void *fault_add_stack(void) {
  if (!options.handle_segv) return NULL;
  stack_t stack = {.ss_sp = (void *)memory_map(SIGNAL_STACK_BYTES), .ss_size = SIGNAL_STACK_BYTES};
  if (stack.ss_sp) raw_syscall(SYS_sigaltstack, &stack, NULL);
  return stack.ss_sp;
}

void fault_remove_stack(void *stack) {
  if (!stack) return;
  stack_t current = {0};
  raw_syscall(SYS_sigaltstack, NULL, &current);
  if (current.ss_sp == stack &&
      raw_syscall(SYS_sigaltstack, &(stack_t){.ss_flags = SS_DISABLE}, NULL) != 0)
    return;
  memory_unmap((uintptr_t)stack, SIGNAL_STACK_BYTES);
}

static void on_signal(int number, siginfo_t *info, void *context) {
  (void)number;
  report_signal(info, context);
}

static void handle(int number, bool is_wanted) {
  struct sigaction action;
  if (!is_wanted || REAL(sigaction)(number, NULL, &action) != 0 || action.sa_handler != SIG_DFL)
    return;
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  REAL(sigaction)(number, &action, NULL);
}

void fault_init(void) {
  fault_add_stack();
  handle(SIGSEGV, options.handle_segv);
  handle(SIGBUS, options.handle_sigbus);
  handle(SIGFPE, options.handle_sigfpe);
  handle(SIGILL, options.handle_sigill);
  handle(SIGABRT, options.handle_abort);
}
