#include "rezzan/fault.h"

#include <signal.h>

#include "base/syscall.h"
#include "rezzan/interpose.h"
#include "rezzan/report.h"
#include "rezzan/thread.h"

#define SIGNAL_STACK_BYTES (128UL << 10)

static bool has_own_segv_handler;

static void note_stack(const stack_t *stack) {
  uintptr_t begin = (uintptr_t)stack->ss_sp;
  thread.signal_stack = (struct range){begin, begin + stack->ss_size};
}

void *fault_add_stack(void) {
  if (!options.handle_segv || !options.use_sigaltstack) return NULL;
  stack_t stack = {.ss_sp = (void *)memory_map(SIGNAL_STACK_BYTES), .ss_size = SIGNAL_STACK_BYTES};
  if (stack.ss_sp && raw_syscall(SYS_sigaltstack, &stack, NULL) == 0) note_stack(&stack);
  return stack.ss_sp;
}

void fault_remove_stack(void *stack) {
  if (!stack) return;
  stack_t current = {0};
  raw_syscall(SYS_sigaltstack, NULL, &current);
  if (current.ss_sp == stack &&
      raw_syscall(SYS_sigaltstack, &(stack_t){.ss_flags = SS_DISABLE}, NULL) != 0)
    return;
  thread.signal_stack = (struct range){0, 0};
  memory_unmap((uintptr_t)stack, SIGNAL_STACK_BYTES);
}

// With SS_AUTODISARM the kernel does not say that a handler is on its stack, so we keep track.
INTERPOSE int sigaltstack(const stack_t *stack, stack_t *old) {
  size_t room = old ? access_room(old, sizeof *old) : sizeof *old;
  if (room < sizeof *old) report_access(old, sizeof *old, room, ACCESS_WRITE);
  stack_t wanted = {.ss_flags = SS_DISABLE};
  if (stack && access_is_readable(stack, sizeof *stack)) wanted = *stack;
  int result = REAL(sigaltstack)(stack, old);
  if (result == 0 && !(wanted.ss_flags & SS_DISABLE)) note_stack(&wanted);
  return result;
}

static enum handling handling_of(int number) {
  enum handling handling = HANDLING_OFF;
  if (number == SIGSEGV) handling = options.handle_segv;
  if (number == SIGBUS) handling = options.handle_sigbus;
  if (number == SIGFPE) handling = options.handle_sigfpe;
  if (number == SIGILL) handling = options.handle_sigill;
  if (number == SIGTRAP) handling = options.handle_sigtrap;
  if (number == SIGABRT) handling = options.handle_abort;
  return handling && !options.allow_user_segv_handler ? HANDLING_EXCLUSIVE : handling;
}

static void on_signal(int number, siginfo_t *info, void *context) {
  (void)number;
  report_signal(info, context);
}

static bool may_install(int number, void (*handler)(int)) {
  if (handling_of(number) == HANDLING_EXCLUSIVE) return false;
  if (number == SIGSEGV) has_own_segv_handler = handler != SIG_DFL && handler != (void *)on_signal;
  return true;
}

INTERPOSE int sigaction(int number, const struct sigaction *action, struct sigaction *old) {
  bool is_allowed = action && may_install(number, action->sa_handler);
  return REAL(sigaction)(number, is_allowed ? action : NULL, old);
}

#define INTERPOSE_SIGNAL(name)                                                   \
  INTERPOSE sighandler_t name(int number, sighandler_t handler) {                \
    return may_install(number, handler) ? REAL(name)(number, handler) : SIG_DFL; \
  }

INTERPOSE_SIGNAL(signal)
INTERPOSE_SIGNAL(__sysv_signal)

bool fault_is_final(void) { return !has_own_segv_handler && options.halt_on_error; }

void fault_init(void) {
  fault_add_stack();
  for (int number = 1; number <= SIGSEGV; number++) {
    struct sigaction action;
    if (!handling_of(number) || REAL(sigaction)(number, NULL, &action) != 0 ||
        action.sa_handler != SIG_DFL)
      continue;
    action.sa_sigaction = on_signal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
    REAL(sigaction)(number, &action, NULL);
  }
}
