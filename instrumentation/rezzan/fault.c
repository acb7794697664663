#include "rezzan/fault.h"

#include <signal.h>

#include "base/syscall.h"
#include "rezzan/interpose.h"
#include "rezzan/report.h"
#include "rezzan/thread.h"

#define SIGNAL_STACK_BYTES (128UL << 10)

// The program's handler for SIGSEGV. It is called through ours, which looks for sealed pages first.
static struct own_handler {
  void (*function)(int, siginfo_t *, void *);
  bool wants_info;
} own_segv;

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

static void before_own_handler(int number, siginfo_t *info, void *context) {
  if (info->si_code > 0 && heap_is_sealed((uintptr_t)info->si_addr)) report_signal(info, context);
  own_segv.function(number, info, context);
}

static int exchange_segv_action(const struct sigaction *action, struct sigaction *old) {
  const struct own_handler before = own_segv;
  struct sigaction wrapped;
  if (action && action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN &&
      action->sa_sigaction != before_own_handler) {
    own_segv = (struct own_handler){action->sa_sigaction, action->sa_flags & SA_SIGINFO};
    wrapped = *action;
    wrapped.sa_sigaction = before_own_handler;
    wrapped.sa_flags |= SA_SIGINFO;
    action = &wrapped;
  }
  int result = REAL(sigaction)(SIGSEGV, action, old);
  if (result == 0 && old && old->sa_sigaction == before_own_handler) {
    old->sa_sigaction = before.function;
    if (!before.wants_info) old->sa_flags &= ~SA_SIGINFO;
  }
  return result;
}

INTERPOSE int sigaction(int number, const struct sigaction *action, struct sigaction *old) {
  if (handling_of(number) == HANDLING_EXCLUSIVE) action = NULL;
  return number == SIGSEGV ? exchange_segv_action(action, old)
                           : REAL(sigaction)(number, action, old);
}

// libc chooses the flags, and the handler is then wrapped where it stands.
static sighandler_t install(sighandler_t (*real)(int, sighandler_t), int number,
                            sighandler_t handler) {
  if (handling_of(number) == HANDLING_EXCLUSIVE) return SIG_DFL;
  sighandler_t old = real(number, handler);
  if (old == (void *)before_own_handler) old = (void *)own_segv.function;
  struct sigaction action;
  if (number == SIGSEGV && old != SIG_ERR && REAL(sigaction)(number, NULL, &action) == 0)
    exchange_segv_action(&action, NULL);
  return old;
}

#define INTERPOSE_SIGNAL(name)                                    \
  INTERPOSE sighandler_t name(int number, sighandler_t handler) { \
    return install(REAL(name), number, handler);                  \
  }

INTERPOSE_SIGNAL(signal)
INTERPOSE_SIGNAL(__sysv_signal)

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
