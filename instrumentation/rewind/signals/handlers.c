#include "rewind/signals/handlers.h"

#include <errno.h>

#include "base/bytes.h"
#include "rewind/run/run.h"
#include "rewind/threads/processor.h"
#include "vfs/host.h"

#define SS_AUTODISARM ((int)(1U << 31))
#define USER_SEGMENTS 0x002b000000000033L  // CS and SS, as REG_CSGSFS holds them.

enum {
  RED_ZONE_BYTES = 128,
  SYSCALL_BYTES = 2,
  SMALLEST_ALTERNATE_STACK = 2048,
  CONTEXT_FLAGS = 7,  // It has extended registers, and a strict SS.
  DIRECTION_FLAG = 0x400,
  ARITHMETIC_FLAGS = 0x8d5,
  LEGACY_SPARE_OFFSET = 464,
  HEADER_OFFSET = 512,
  X87_AND_SSE = 3,
};

// The kernel's ucontext, which ends before most of glibc's.
struct context {
  unsigned long flags;
  void *link;
  stack_t stack;
  mcontext_t machine;
  uint64_t mask;
};

struct signal_frame {
  void *restorer;
  struct context context;
  siginfo_t info;
};

static struct {
  _Alignas(UNITS_ALIGNMENT) char bytes[UNITS_MOST_BYTES + FP_XSTATE_MAGIC2_SIZE];
} area;

static struct { greg_t error, trap, address; } fault;

void handlers_note_fault(const mcontext_t *machine) {
  fault.error = machine->gregs[REG_ERR];
  fault.trap = machine->gregs[REG_TRAPNO];
  fault.address = machine->gregs[REG_CR2];
}

static bool stack_holds(const stack_t *stack, uintptr_t rsp) {
  return rsp > (uintptr_t)stack->ss_sp && rsp - (uintptr_t)stack->ss_sp <= stack->ss_size;
}

// A stack that disarms itself is armed only while it is free.
static bool is_on_alternate_stack(uintptr_t rsp) {
  const stack_t *stack = &threads.current->signals.alternate_stack;
  return !(stack->ss_flags & SS_AUTODISARM) && stack_holds(stack, rsp);
}

long handlers_exchange_stack(const stack_t *given, stack_t *before) {
  stack_t *stack = &threads.current->signals.alternate_stack;
  bool is_in_use = is_on_alternate_stack(target_frame.rsp);
  if (before) {
    int state = is_in_use ? SS_ONSTACK : 0;
    *before = *stack;
    before->ss_flags = (stack->ss_size ? state : SS_DISABLE) | (stack->ss_flags & SS_AUTODISARM);
  }
  if (!given) return 0;
  if (is_in_use) return -EPERM;
  int mode = given->ss_flags & ~SS_AUTODISARM;
  if (mode != 0 && mode != SS_DISABLE && mode != SS_ONSTACK) return -EINVAL;
  if (mode != SS_DISABLE && given->ss_size < SMALLEST_ALTERNATE_STACK) return -ENOMEM;
  *stack = mode == SS_DISABLE ? (stack_t){.ss_flags = given->ss_flags} : *given;
  return 0;
}

static size_t frame_units_bytes(void) { return units_bytes() + FP_XSTATE_MAGIC2_SIZE; }

static bool write_units(uintptr_t to) {
  const struct _fpx_sw_bytes description = {.magic1 = FP_XSTATE_MAGIC1,
                                            .extended_size = frame_units_bytes(),
                                            .xstate_bv = units_components(),
                                            .xstate_size = units_bytes()};
  const uint32_t end_mark = FP_XSTATE_MAGIC2;
  bytes_fill(area.bytes, 0, units_bytes());
  units_save(area.bytes);
  // A handler that edits the older registers need not know of the header, so they count as present.
  area.bytes[HEADER_OFFSET] |= X87_AND_SSE;
  bytes_copy(area.bytes + LEGACY_SPARE_OFFSET, &description, sizeof description);
  bytes_copy(area.bytes + units_bytes(), &end_mark, sizeof end_mark);
  return !host_copy((void *)to, area.bytes, frame_units_bytes());
}

static struct context describe_context(uintptr_t units, bool is_fault) {
  const struct thread_signals *own = &threads.current->signals;
  struct context context = {.flags = CONTEXT_FLAGS,
                            .stack = own->alternate_stack,
                            .machine.fpregs = (fpregset_t)units,
                            .mask = own->has_wait_mask ? own->own_mask : own->mask};
  greg_t *registers = context.machine.gregs;
  bytes_copy(registers, &target_frame, sizeof target_frame);
  registers[REG_CSGSFS] = USER_SEGMENTS;
  registers[REG_OLDMASK] = (greg_t)context.mask;
  if (!is_fault) return context;
  registers[REG_ERR] = fault.error;
  registers[REG_TRAPNO] = fault.trap;
  registers[REG_CR2] = fault.address;
  return context;
}

// Returns the frame's address, or 0 if the stack cannot take it.
static uintptr_t push_frame(const struct action *action, const siginfo_t *info) {
  const stack_t *stack = &threads.current->signals.alternate_stack;
  bool uses_alternate = is_on_alternate_stack(target_frame.rsp);
  uintptr_t top = target_frame.rsp - RED_ZONE_BYTES;
  if (action->flags & SA_ONSTACK && stack->ss_size && !is_on_alternate_stack(top)) {
    top = (uintptr_t)stack->ss_sp + stack->ss_size;
    uses_alternate = true;
  }
  uintptr_t units = round_down(top - frame_units_bytes(), UNITS_ALIGNMENT);
  uintptr_t place = round_down(units - sizeof(struct signal_frame), 16) - sizeof(void *);
  if (!(action->flags & SA_RESTORER) || (uses_alternate && !stack_holds(stack, place))) return 0;
  const struct signal_frame frame = {action->restorer, describe_context(units, info->si_code > 0),
                                     *info};
  return write_units(units) && !host_copy((void *)place, &frame, sizeof frame) ? place : 0;
}

static bool enter(const siginfo_t *info) {
  int number = info->si_signo;
  struct action action = *signals_action(number);
  struct thread_signals *own = &threads.current->signals;
  uintptr_t place = push_frame(&action, info);
  if (!place) return false;
  target_frame.rsp = (long)place;
  target_frame.rip = (long)action.handler;
  target_frame.rdi = number;
  target_frame.rsi = (long)(place + offsetof(struct signal_frame, info));
  target_frame.rdx = (long)(place + offsetof(struct signal_frame, context));
  target_frame.rax = 0;
  target_frame.flags &= ~(DIRECTION_FLAG | TRAP_FLAG);
  units_reset();
  own->mask |= action.mask | (action.flags & SA_NODEFER ? 0 : SIGNAL_BIT(number));
  own->has_wait_mask = false;
  if (own->alternate_stack.ss_flags & SS_AUTODISARM)
    own->alternate_stack = (stack_t){.ss_flags = SS_DISABLE};
  if (action.flags & SA_RESETHAND) {
    action.handler = (void *)SIG_DFL;
    signals_set_action(number, action);
  }
  return true;
}

// `action` is that of the first handler to run, or NULL.
static void settle_interrupted_call(long call_number, const struct action *action) {
  if (call_number < 0) return;
  if (target_frame.rax == -ERESTARTSYS && action && !(action->flags & SA_RESTART)) {
    target_frame.rax = -EINTR;
    return;
  }
  target_frame.rax = call_number;
  target_frame.rip -= SYSCALL_BYTES;
}

long handlers_enter(long call_number) {
  struct thread *thread = threads.current;
  for (siginfo_t info; !signals_fatal() && signals_take(signals_due(thread), &info);) {
    int number = info.si_signo;
    const struct action *action = signals_action(number);
    if (signal_stops(number)) return run_bail(WHY_SIGNAL, "stops itself");
    if (!action_has_handler(action)) return run_finish(number);
    settle_interrupted_call(call_number, action);
    call_number = -1;
    if (enter(&info)) continue;
    if (number == SIGSEGV) return run_finish(SIGSEGV);
    signals_force(&(siginfo_t){.si_signo = SIGSEGV, .si_code = SI_KERNEL});
  }
  if (signals_fatal()) return run_finish(signals_fatal());
  settle_interrupted_call(call_number, NULL);
  return 0;
}

long handlers_leave(void) {
  const long restored_flags = ARITHMETIC_FLAGS | DIRECTION_FLAG;
  struct context context;
  if (host_copy(&context, (const void *)target_frame.rsp, sizeof context) ||
      host_copy(area.bytes, context.machine.fpregs, units_bytes()) || !units_are_valid(area.bytes))
    return run_bail(WHY_SIGNAL, "returns from a signal without a valid frame");
  greg_t *registers = context.machine.gregs;
  if (registers[REG_EFL] & TRAP_FLAG) return run_bail(WHY_SIGNAL, "single-steps itself");
  registers[REG_EFL] =
      (target_frame.flags & ~restored_flags) | (registers[REG_EFL] & restored_flags);
  // The kernel judges by the handler's stack pointer whether the stack may change.
  handlers_exchange_stack(&context.stack, NULL);
  bytes_copy(&target_frame, registers, sizeof target_frame);
  units_load(area.bytes);
  threads.current->signals.mask = context.mask & ~UNSTOPPABLE;
  threads.need_attention = true;
  return CALL_NO_RETURN;
}
