// What happens when the kernel delivers a signal to a worker. This code runs on whichever stack the
// kernel chose, and may interrupt the gate.
#include <errno.h>
#include <linux/audit.h>

#include "base/bytes.h"
#include "base/syscall.h"
#include "rewind/gate/signal_state.h"
#include "rewind/gate/signals.h"
#include "rewind/gate/switch.h"
#include "vfs/host.h"
#include "rewind/gate/gate.h"
#include "rewind/run/run.h"

enum { CODE_USER_DISPATCH = 2 };

static bool is_resuming;
static int fatal_signal;

// The signal that has ended a wait with a mask of its own, until its handler starts.
static struct {
  int signal;
  uint64_t mask;
} ended_wait;
static bool direct_call_has_mask;

static uint64_t *saved_mask(ucontext_t *context) { return (uint64_t *)&context->uc_sigmask; }

static greg_t *saved_rip(ucontext_t *context) { return &context->uc_mcontext.gregs[REG_RIP]; }

// On return from the signal, the interrupted target enters the gate and `function` runs.
static void *divert(ucontext_t *context, void (*function)(void)) {
  gate_is_inside = true;
  bytes_copy(&target_frame, context->uc_mcontext.gregs, sizeof target_frame);
  context->uc_mcontext.gregs[REG_RDI] = (greg_t)function;
  *saved_rip(context) = (greg_t)gate_run_function;
  return NULL;
}

static void crash(void) { gate_stop(run_finish(fatal_signal)); }
static void end_startup(void) { gate_stop(CALL_NEEDS_INPUT); }
static void time_out(void) { gate_stop(CALL_TIMED_OUT); }

static void bail(void) {
  gate_stop(run_bail(WHY_SIGNAL, "gets a SIGSYS, SIGSEGV or SIGBUS that cannot be passed on"));
}

static noreturn void abandon(void) {
  run_abandon(WHY_SIGNAL, "gets a signal at a moment when it cannot be passed on");
}

static void *enter_gate(const siginfo_t *info, ucontext_t *context) {
  greg_t *registers = context->uc_mcontext.gregs;
  run.seen->traps++;
  if (info->si_arch != AUDIT_ARCH_X86_64) registers[REG_RAX] = -1;
  registers[REG_RCX] = registers[REG_RIP];
  registers[REG_RIP] = (greg_t)gate_call;
  return NULL;
}

// Only a return from a signal sets all registers and the mask at once, so that the deferred signals
// find the target exactly where it made its call.
void signals_resume_and_deliver(void) {
  long self = raw_syscall(SYS_getpid);
  is_resuming = true;
  raw_syscall(SYS_tgkill, self, self, SIGSYS);
  abandon();
}

static bool has_own_mask(const struct call *call) {
  long mask = 0;
  switch (call->number) {
    case SYS_rt_sigsuspend: return true;
    case SYS_ppoll: return call->arg[3];
    case SYS_epoll_pwait: return call->arg[4];
    case SYS_pselect6:
      return call->arg[5] && !host_copy(&mask, (const void *)call->arg[5], sizeof mask) && mask;
    default: return false;
  }
}

void signals_note_direct_call(const struct call *call) {
  direct_call_has_mask = has_own_mask(call);
}

// The kernel's mask is then that of the wait, also for the signals that it otherwise never blocks.
static bool ends_direct_wait(ucontext_t *context) {
  return direct_call_has_mask && *saved_rip(context) == (greg_t)gate_direct_return &&
         context->uc_mcontext.gregs[REG_RAX] == -EINTR;
}

bool host_deliver_under(uint64_t mask) {
  uint64_t deferred = gate_deferred_signals;
  if (!deferred || (deferred & (deferred - 1)) || (deferred & mask)) return false;
  int number = __builtin_ctzl(deferred) + 1;
  if (!action_has_handler(&signal_state.actions[number])) return false;
  ended_wait.signal = number;
  ended_wait.mask = mask;
  return true;
}

static void *resume(ucontext_t *context) {
  // No other handler may come between the end of a wait and that of its signal.
  uint64_t mask = ended_wait.signal ? ~SIGNAL_BIT(ended_wait.signal) : signal_state.mask;
  bytes_copy(context->uc_mcontext.gregs, &target_frame, sizeof target_frame);
  *saved_mask(context) = mask & ~NEVER_BLOCKED;
  gate_deferred_signals = 0;
  gate_is_inside = is_resuming = false;
  return NULL;
}

// The gate's stack is not the alternate one, so the kernel takes that for free even if the call
// came from a handler running there, and writes the new frame over that handler's.
static bool overwrote_handler(const ucontext_t *context) {
  const stack_t *stack = &signal_state.alternate_stack;
  uintptr_t start = (uintptr_t)stack->ss_sp;
  return target_frame.rsp - start < stack->ss_size && (uintptr_t)context - start < stack->ss_size;
}

static void *defer(int number, const siginfo_t *info, ucontext_t *context) {
  long self = raw_syscall(SYS_getpid);
  os_change_mask(SIG_SETMASK, UINT64_MAX);
  raw_syscall(SYS_rt_tgsigqueueinfo, self, self, number, info);
  *saved_mask(context) |= SIGNAL_BIT(number);
  gate_deferred_signals |= SIGNAL_BIT(number);
  greg_t *rip = saved_rip(context);
  if (*rip >= (greg_t)gate_resume && *rip < (greg_t)gate_resume_jump) *rip = (greg_t)gate_resume;
  return NULL;
}

static void *interrupt_gate(int number, const siginfo_t *info, ucontext_t *context, bool is_fault) {
  bool is_watched = is_fault && range_has(run.watched, (uintptr_t)info->si_addr);
  if (overwrote_handler(context) || is_watched) abandon();
  if (is_fault && *saved_rip(context) == (greg_t)gate_copy_instruction) {
    *saved_rip(context) = (greg_t)gate_copy_end;
    return NULL;
  }
  if (is_fault || (NEVER_BLOCKED & SIGNAL_BIT(number))) abandon();
  return defer(number, info, context);
}

// The kernel has followed the action for traps, with its mask and its way back, not the target's.
static void adopt_trap_frame(ucontext_t *context, const struct action *action) {
  ((void **)context)[-1] = action->restorer;
  os_change_mask(SIG_SETMASK, (*saved_mask(context) | action->mask) & ~NEVER_BLOCKED);
}

// The handler runs under the mask of the wait, and returns to the mask from before the wait.
static void adopt_wait_mask(ucontext_t *context, uint64_t added) {
  *saved_mask(context) = signal_state.mask;
  signal_state.mask = ended_wait.mask | added;
  ended_wait.signal = 0;
  os_change_mask(SIG_SETMASK, signal_state.mask & ~NEVER_BLOCKED);
}

// Does for the three signals that are never blocked, and for SA_RESETHAND, what the kernel would.
static void *enter_handler(int number, ucontext_t *context) {
  struct action action = signal_state.actions[number];
  uint64_t added = action.mask | (action.flags & SA_NODEFER ? 0 : SIGNAL_BIT(number));
  *saved_mask(context) |= signal_state.mask & NEVER_BLOCKED;
  if (number == ended_wait.signal) adopt_wait_mask(context, added);
  uint64_t hidden = signal_state.mask & NEVER_BLOCKED;
  if (number == SIGSYS) adopt_trap_frame(context, &action);
  uint64_t real = os_change_mask(SIG_UNBLOCK, NEVER_BLOCKED);
  if (ends_direct_wait(context)) hidden = real & NEVER_BLOCKED;
  signal_state.mask = (real & ~NEVER_BLOCKED) | hidden | (added & NEVER_BLOCKED);
  run.may_have_signal = true;
  if (action.flags & SA_RESETHAND)
    signals_set_action(number,
                       (struct action){SIG_DFL, action.flags, action.restorer, action.mask});
  return action.handler;
}

// Only a signal that the target has sent itself is sure to interrupt no call.
static bool can_pass_on_sigsys(const siginfo_t *info) {
  bool is_sent = info->si_code == SI_USER || info->si_code == SI_TKILL || info->si_code == SI_QUEUE;
  bool changes_stack =
      (signal_state.actions[SIGSYS].flags & SA_ONSTACK) && signal_state.alternate_stack.ss_size;
  return is_sent && info->si_pid == raw_syscall(SYS_getpid) && !changes_stack;
}

static void *interrupt_target(int number, const siginfo_t *info, ucontext_t *context,
                              bool is_fault) {
  const struct action *action = &signal_state.actions[number];
  bool is_blocked = signal_state.mask & NEVER_BLOCKED & SIGNAL_BIT(number);
  if (!run_has_snapshot()) {
    // Every run will start with the faulting instruction.
    if (is_fault && number == SIGSEGV) return divert(context, end_startup);
    abandon();
  }
  if ((number == SIGSYS && !can_pass_on_sigsys(info)) || (is_blocked && !is_fault))
    return divert(context, bail);
  if (action_has_handler(action) && !is_blocked) return enter_handler(number, context);
  if (action->handler == (void *)SIG_IGN && !is_fault) return NULL;
  fatal_signal = number;
  return divert(context, crash);
}

void *signals_route(int number, siginfo_t *info, ucontext_t *context) {
  if (number == SIGSYS && is_resuming) return resume(context);
  if (number == SIGSYS && info->si_code == CODE_USER_DISPATCH) return enter_gate(info, context);
  if (number == LINK_STOP_SIGNAL && info->si_code == SI_USER && info->si_pid == run.engine_pid) {
    run.must_stop = true;
    return gate_is_inside ? NULL : divert(context, time_out);
  }
  bool is_fault = info->si_code > 0 && (ALWAYS_CAUGHT & SIGNAL_BIT(number));
  if (gate_is_inside) return interrupt_gate(number, info, context, is_fault);
  // The handler may enter the gate, and so overwrite the address that this jump reads.
  if (*saved_rip(context) == (greg_t)gate_resume_jump) *saved_rip(context) = target_frame.rip;
  return interrupt_target(number, info, context, is_fault);
}
