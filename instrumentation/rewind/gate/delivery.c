#include "rewind/gate/delivery.h"

#include <linux/audit.h>

#include "base/bytes.h"
#include "base/syscall.h"
#include "rewind/gate/gate.h"
#include "rewind/gate/switch.h"
#include "rewind/memory/heap.h"
#include "rewind/memory/spares.h"
#include "rewind/os/modules.h"
#include "rewind/os/zone.h"
#include "rewind/run/draws.h"
#include "rewind/run/run.h"
#include "rewind/scheduler/schedule.h"
#include "rewind/scheduler/scheduler.h"
#include "rewind/scheduler/tick.h"
#include "rewind/signals/handlers.h"
#include "vfs/host.h"

#define FAULTS                                                                          \
  (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE) | \
   SIGNAL_BIT(SIGTRAP))
// The kernel raises these in a call that was left to it.
#define CONSEQUENCES (SIGNAL_BIT(SIGPIPE) | SIGNAL_BIT(SIGXFSZ))
#define CAUGHT (FAULTS | CONSEQUENCES | SIGNAL_BIT(SIGSYS) | SIGNAL_BIT(TICK_SIGNAL))

enum { CODE_USER_DISPATCH = 2, PAGE_WAS_PRESENT = 1, STACK_BYTES = 32 << 10 };

static struct range own_code;

static void stop_stepping(greg_t *registers) {
  registers[REG_EFL] &= ~TRAP_FLAG;
  schedule_stop_stepping();
}

// On return from the signal, the interrupted target enters the gate and `function` runs.
static void divert(greg_t *registers, long (*function)(void)) {
  // This jump is the gate's last instruction, and reads its address from the frame.
  if (registers[REG_RIP] == (greg_t)gate_resume_jump) registers[REG_RIP] = target_frame.rip;
  stop_stepping(registers);
  gate_is_inside = true;
  bytes_copy(&target_frame, registers, sizeof target_frame);
  registers[REG_RDI] = (greg_t)function;
  registers[REG_RIP] = (greg_t)gate_run_function;
}

static long end_startup(void) { return CALL_NEEDS_INPUT; }
static long time_out(void) { return CALL_TIMED_OUT; }
static long refuse_steps(void) { return run_bail(WHY_SIGNAL, "single-steps itself"); }

static void enter_gate(const siginfo_t *info, greg_t *registers) {
  run.seen->traps++;
  if (info->si_arch != AUDIT_ARCH_X86_64) registers[REG_RAX] = -1;
  registers[REG_R11] &= ~TRAP_FLAG;
  registers[REG_RCX] = registers[REG_RIP];
  registers[REG_RIP] = (greg_t)gate_call;
  stop_stepping(registers);
}

// The gate's ways in and out count as the target's time, but are no place to leave it.
static bool is_in_target(const greg_t *registers) {
  return !gate_is_inside && !range_has(own_code, registers[REG_RIP]);
}

static void take_tick(greg_t *registers) {
  tick_arrive();
  if (is_in_target(registers) && !(registers[REG_EFL] & TRAP_FLAG))
    divert(registers, scheduler_tick);
}

static void take_step(greg_t *registers) {
  greg_t rip = registers[REG_RIP];
  if (rip >= (greg_t)gate_resume && rip <= (greg_t)gate_resume_jump) return;
  switch (is_in_target(registers) ? schedule_count_step(rip) : STEP_FREELY) {
    case STEP_NOT_OURS: divert(registers, refuse_steps); break;
    case STEP_AGAIN: break;
    case STEP_FREELY: stop_stepping(registers); break;
    case STEP_ENDS_TURN: divert(registers, scheduler_preempt); break;
  }
}

// Memory that we keep for later runs is not mapped in a plain fork.
static void hide_kept_memory(siginfo_t *info, greg_t *registers) {
  uintptr_t address = (uintptr_t)info->si_addr;
  if (info->si_signo != SIGSEGV || info->si_code != SEGV_ACCERR) return;
  if (!spares_lie_idle_at(address) && !range_has(heap_spare(), address)) return;
  info->si_code = SEGV_MAPERR;
  registers[REG_ERR] &= ~PAGE_WAS_PRESENT;
}

static void take_fault(siginfo_t *info, mcontext_t *machine) {
  greg_t *registers = machine->gregs;
  bool is_watched = range_has(run.watched, (uintptr_t)info->si_addr);
  if (gate_is_inside) {
    if (is_watched || registers[REG_RIP] != (greg_t)gate_copy_instruction)
      run_abandon(WHY_SIGNAL, "causes a fault inside the runtime");
    registers[REG_RIP] = (greg_t)gate_copy_end;
  } else if (is_watched || (info->si_signo == SIGSEGV && !draws_are_allowed())) {
    // It has touched the input, or perhaps used rdtsc. Every run starts with this instruction.
    divert(registers, end_startup);
  } else {
    hide_kept_memory(info, registers);
    handlers_note_fault(machine);
    signals_force(info);
    divert(registers, scheduler_deliver);
  }
}

static void route(int number, siginfo_t *info, ucontext_t *context) {
  greg_t *registers = context->uc_mcontext.gregs;
  bool is_sent = info->si_code == SI_USER;
  if (number == SIGSYS && info->si_code == CODE_USER_DISPATCH) {
    enter_gate(info, registers);
  } else if (number == TICK_SIGNAL && info->si_code == SI_TIMER) {
    take_tick(registers);
  } else if (number == SIGTRAP && info->si_code == TRAP_TRACE) {
    take_step(registers);
  } else if (SIGNAL_BIT(number) & FAULTS && info->si_code > 0) {
    take_fault(info, &context->uc_mcontext);
  } else if (number == LINK_STOP_SIGNAL && is_sent && info->si_pid == run.engine_pid) {
    run.must_stop = true;
    if (!gate_is_inside) divert(registers, time_out);
  } else if (SIGNAL_BIT(number) & CONSEQUENCES && is_sent && info->si_pid == run.real_pid) {
    // It comes at the end of a system call, where the gate too is in the middle of nothing.
    host_raise(number);
    if (!gate_is_inside) divert(registers, scheduler_deliver);
  } else {
    run_abandon(WHY_SIGNAL, "gets a signal from outside");
  }
}

bool delivery_start(void) {
  const stack_t stack = {.ss_sp = zone_map(STACK_BYTES), .ss_size = STACK_BYTES};
  const struct action action = {(void *)route, SA_SIGINFO | SA_ONSTACK | SA_RESTART | SA_RESTORER,
                                (void *)gate_signal_return, UINT64_MAX};
  own_code = modules_own_range();
  if (!stack.ss_sp || raw_syscall(SYS_sigaltstack, &stack, NULL) < 0) return false;
  for (int number = 1; number <= LAST_SIGNAL; number++)
    if (SIGNAL_BIT(number) & CAUGHT)
      raw_syscall(SYS_rt_sigaction, number, &action, NULL, sizeof action.mask);
  os_change_mask(SIG_UNBLOCK, CAUGHT);
  return true;
}
