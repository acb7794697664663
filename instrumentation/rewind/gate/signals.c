#include "rewind/gate/signals.h"

#include <errno.h>
#include <time.h>
#include <sys/wait.h>

#include "base/bytes.h"
#include "base/syscall.h"
#include "rewind/calls/identity.h"
#include "rewind/gate/signal_state.h"
#include "rewind/gate/switch.h"
#include "vfs/host.h"
#include "rewind/run/run.h"
#include "rewind/run/draws.h"

// The kernel drops any other flag.
#define KNOWN_FLAGS                                                                  \
  (SA_NOCLDSTOP | SA_NOCLDWAIT | SA_SIGINFO | SA_ONSTACK | SA_RESTART | SA_NODEFER | \
   SA_RESETHAND | SA_RESTORER | 0x800UL)
#define UNSTOPPABLE (SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP))
#define STOPPING \
  (SIGNAL_BIT(SIGSTOP) | SIGNAL_BIT(SIGTSTP) | SIGNAL_BIT(SIGTTIN) | SIGNAL_BIT(SIGTTOU))

struct signal_state signal_state;
static struct signal_state snapshot;
static uint64_t changed_actions;

static void install(int number, const struct action *action) {
  raw_syscall(SYS_rt_sigaction, number, action, NULL, sizeof action->mask);
}

static void install_route(int number) {
  struct action real = signal_state.actions[number];
  bool is_routed = action_has_handler(&real);
  if (number == SIGSYS || (!is_routed && (ALWAYS_CAUGHT & SIGNAL_BIT(number)))) {
    real = (struct action){NULL, SA_RESTORER | SA_RESTART, (void *)gate_signal_return, UINT64_MAX};
    is_routed = true;
  } else if (is_routed) {
    real.flags &= ~(uint64_t)SA_RESETHAND;
    real.mask &= ~NEVER_BLOCKED;
  }
  if (is_routed) {
    real.handler = (void *)gate_signal_entry;
    real.flags |= SA_SIGINFO;
  }
  install(number, &real);
}

static void apply_mask(void) { os_change_mask(SIG_SETMASK, signal_state.mask & ~NEVER_BLOCKED); }

void signals_start(void) {
  signal_state.mask = os_change_mask(SIG_SETMASK, UINT64_MAX);
  raw_syscall(SYS_sigaltstack, NULL, &signal_state.alternate_stack);
  for (int number = 1; number <= LAST_SIGNAL; number++) {
    struct action *action = &signal_state.actions[number];
    raw_syscall(SYS_rt_sigaction, number, NULL, action, sizeof action->mask);
    if (action_has_handler(action) || (ALWAYS_CAUGHT & SIGNAL_BIT(number))) install_route(number);
  }
  apply_mask();
}

void signals_checkpoint(void) {
  snapshot = signal_state;
  changed_actions = 0;
  run.may_have_signal = false;
}

static void drop_pending(void) {
  const struct timespec no_wait = {0};
  uint64_t all = UINT64_MAX;
  while (raw_syscall(SYS_rt_sigtimedwait, &all, NULL, &no_wait, sizeof all) > 0) continue;
  gate_deferred_signals = 0;
}

void signals_rewind(void) {
  bool must_settle = run.may_have_signal || gate_deferred_signals;
  if (must_settle) {
    os_change_mask(SIG_SETMASK, UINT64_MAX);
    drop_pending();
  }
  for (; changed_actions; changed_actions &= changed_actions - 1) {
    int number = __builtin_ctzl(changed_actions) + 1;
    signal_state.actions[number] = snapshot.actions[number];
    install_route(number);
  }
  if (!must_settle) return;
  signal_state.mask = snapshot.mask;
  signal_state.alternate_stack = snapshot.alternate_stack;
  raw_syscall(SYS_sigaltstack, &snapshot.alternate_stack, NULL);
  apply_mask();
  run.may_have_signal = false;
}

void signals_set_action(int number, struct action action) {
  if (bytes_equal(&action, &signal_state.actions[number], sizeof action) &&
      action_has_handler(&action))
    return;
  signal_state.actions[number] = action;
  changed_actions |= SIGNAL_BIT(number);
  // Ignoring a signal drops a pending one, even if it is to be caught again.
  if (action.handler == (void *)SIG_IGN && (ALWAYS_CAUGHT & ~NEVER_BLOCKED & SIGNAL_BIT(number)))
    install(number, &action);
  install_route(number);
}

static long give_back(long to, const void *from, size_t bytes) {
  return to && host_copy((void *)to, from, bytes) ? -EFAULT : 0;
}

long signals_action(const struct call *call) {
  int number = (int)call->arg[0];
  const void *given = (const void *)call->arg[1];
  struct action action;
  if (call->arg[3] != sizeof action.mask) return -EINVAL;
  if (given && host_copy(&action, given, sizeof action)) return -EFAULT;
  if (number < 1 || number > LAST_SIGNAL || (given && (UNSTOPPABLE & SIGNAL_BIT(number))))
    return -EINVAL;
  struct action before = signal_state.actions[number];
  if (given) {
    action.flags &= KNOWN_FLAGS;
    action.mask &= ~UNSTOPPABLE;
    signals_set_action(number, action);
  }
  return give_back(call->arg[2], &before, sizeof before);
}

static void set_mask(uint64_t mask) {
  mask &= ~UNSTOPPABLE;
  if (mask == signal_state.mask) return;
  signal_state.mask = mask;
  run.may_have_signal = true;
  apply_mask();
}

long signals_mask(const struct call *call) {
  int how = (int)call->arg[0];
  uint64_t before = signal_state.mask, given;
  if (call->arg[3] != sizeof given) return -EINVAL;
  if (call->arg[1]) {
    if (host_copy(&given, (const void *)call->arg[1], sizeof given)) return -EFAULT;
    if (how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK) return -EINVAL;
    set_mask(how == SIG_BLOCK ? before | given : how == SIG_UNBLOCK ? before & ~given : given);
  }
  return give_back(call->arg[2], &before, sizeof before);
}

// Signals stay blocked until the kernel takes the mask from the frame, deferred ones included.
long signals_return(const struct call *call) {
  void *saved = &((ucontext_t *)target_frame.rsp)->uc_sigmask;
  uint64_t mask = 0;
  bool is_readable = host_copy(&mask, saved, sizeof mask) == 0;
  uint64_t real = mask & ~NEVER_BLOCKED;
  if (!is_readable || host_copy(saved, &real, sizeof real))
    return run_bail(WHY_SIGNAL, "returns from a signal without a signal frame");
  os_change_mask(SIG_SETMASK, UINT64_MAX);
  signal_state.mask = mask & ~UNSTOPPABLE;
  gate_deferred_signals = 0;
  run.may_have_signal = true;
  target_frame.rip = (long)gate_signal_return;
  return call->number;
}

// The kernel judges by the stack pointer whether the stack is in use, so that takes a direct call.
long signals_alternate_stack(const struct call *call) {
  const stack_t *stack = &signal_state.alternate_stack;
  run.may_have_signal = true;
  if ((size_t)(target_frame.rsp - (long)stack->ss_sp) < stack->ss_size) return CALL_DIRECT;
  long result = call_pass(call);
  raw_syscall(SYS_sigaltstack, NULL, &signal_state.alternate_stack);
  return result;
}

static bool would_stop(int number) {
  return (STOPPING & ~signal_state.mask & SIGNAL_BIT(number)) &&
         signal_state.actions[number].handler == (void *)SIG_DFL;
}

long signals_send(const struct call *call) {
  bool names_thread = call->number == SYS_tgkill || call->number == SYS_rt_tgsigqueueinfo;
  int number = (int)call->arg[names_thread ? 2 : 1];
  bool names_group = call->number == SYS_kill && identity_is_own_group(call->arg[0]);
  bool is_valid = number >= 1 && number <= LAST_SIGNAL;
  if (!names_group &&
      ((int)call->arg[0] != run.pid || (names_thread && (int)call->arg[1] != run.pid)))
    return is_valid ? run_bail(WHY_PROCESS, "signals another process") : call_pass(call);
  draws_excuse_pid(1 + names_thread);
  if (number == SIGSTOP && run.is_persistent) return run_finish(W_STOPCODE(SIGSTOP));
  if (number == SIGKILL) return run_finish(SIGKILL);
  if (is_valid && would_stop(number)) return run_bail(WHY_SIGNAL, "stops itself");
  run.may_have_signal = true;
  if (!names_group && run.pid == run.real_pid) return CALL_DIRECT;
  struct call real = *call;
  real.arg[0] = run.real_pid;
  if (names_thread) real.arg[1] = run.real_pid;
  if (!(NEVER_BLOCKED & SIGNAL_BIT(number))) return call_pass(&real);
  return run_bail(WHY_SIGNAL, "sends itself SIGSYS, SIGSEGV or SIGBUS");
}

void host_raise(int signal_number) {
  long self = raw_syscall(SYS_getpid);
  run.may_have_signal = true;
  raw_syscall(SYS_tgkill, self, self, signal_number);
}
