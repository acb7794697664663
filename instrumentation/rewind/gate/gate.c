#include "rewind/gate/gate.h"

#include <errno.h>
#include <sys/prctl.h>

#include "base/syscall.h"
#include "rewind/calls/kernel_files.h"
#include "rewind/calls/seccomp.h"
#include "rewind/gate/refusals.h"
#include "rewind/gate/switch.h"
#include "rewind/gate/table.h"
#include "rewind/gate/vdso.h"
#include "rewind/os/modules.h"
#include "rewind/run/observe.h"
#include "rewind/run/run.h"
#include "rewind/run/stopwatch.h"
#include "rewind/scheduler/scheduler.h"
#include "vfs/vfs.h"

bool (*gate_is_for_worker)(const struct call *call);
static long stopped_at;
// How start-up ended outside of any call, if no run can go on from there: by a signal, for example.
static long fate;

bool gate_switch_on(void) {
  struct range exempt = modules_own_range();
  gate_route = gate_call;
  return raw_syscall(SYS_prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, exempt.start,
                     range_bytes(exempt), NULL) == 0;
}

long gate_run(void) {
  stopped_at = -1;
  return fate ? fate : gate_enter_target();
}

long gate_stopped_at(void) { return stopped_at; }

static long answer_from_vfs(const struct call *call, enum control_call_class *class) {
  long result = vfs_call(call);
  *class = vfs_reached_kernel() ? CONTROL_PASSED : CONTROL_EMULATED;
  return result == CALL_BAIL ? run_bail(vfs_bail_code(), "%s", vfs_bail_reason()) : result;
}

static long answer(const struct call *call, enum control_call_class *class) {
  const struct call_rule *rule = call_rule(call->number);
  long result = 0;
  *class = rule->class;
  if (seccomp_is_on && !vdso_made_call() && seccomp_overrules(call, &result)) return result;
  if (gate_is_for_worker && gate_is_for_worker(call)) return CALL_FOR_WORKER;
  if (rule->handler)
    return rule->needs_run && !run_has_snapshot() ? CALL_NEEDS_INPUT : rule->handler(call);
  if (run.uses_vfs && rule->is_in_vfs) return answer_from_vfs(call, class);
  if (!run.uses_vfs && rule->traits) return kernel_files_call(call, rule->traits);
  return rule->phrase ? run_bail(rule->reason, "%s", rule->phrase)
                      : run_bail(WHY_CALL, "makes a call that cannot be undone");
}

// The next resume makes the current call again.
static void repeat_call(void (*route)(void)) {
  target_frame.rcx = target_frame.rip;
  target_frame.rip = (long)route;
}

void gate_follow(long verdict) {
  if (threads.current->blockage.is_in_call) repeat_call(gate_call);
  if (run.must_stop) verdict = CALL_TIMED_OUT;
  if (!verdict) return;
  if (run.phase == PHASE_START_UP && (verdict == CALL_FINISHED || verdict == CALL_BAIL)) {
    fate = verdict;
    verdict = CALL_NEEDS_INPUT;
  }
  gate_stop(verdict);
}

static void schedule(long number, long result, enum control_call_class class) {
  if (!threads.current->wait.is_repeat) observe_call(number, class);
  gate_follow(scheduler_end_call(number, result, call_rule(number)->is_in_vfs));
}

static void follow_verdict(const struct call *call, long verdict, enum control_call_class class) {
  bool is_repeated = verdict == CALL_NEEDS_INPUT || verdict == CALL_BAIL;
  if (!is_repeated || run_has_snapshot())
    observe_call(call->number, verdict == CALL_BAIL ? CONTROL_BAILED : class);
  if (verdict == CALL_DIRECT) {
    repeat_call(gate_direct_call);
    // It does not come back to the gate, so its time passes beforehand.
    if (threads.need_attention) gate_follow(scheduler_end_call(-1, CALL_NO_RETURN, false));
    return;
  }
  if (is_repeated) repeat_call(gate_call);
  stopped_at = call->number;
  gate_stop(verdict);
}

void gate_dispatch(void) {
  const struct frame *frame = &target_frame;
  const struct call call = {(int)frame->rax,
                            {frame->rdi, frame->rsi, frame->rdx, frame->r10, frame->r8, frame->r9}};
  enum control_call_class class;
  stopwatch_begin_call();
  long result = answer(&call, &class);
  if (run.must_stop) gate_stop(CALL_TIMED_OUT);
  if (result == CALL_BAIL) result = refusals_answer(&call);
  if (result == -EFAULT && vdso_made_call())
    result = run_bail(WHY_CALL, "gives the vDSO a bad pointer, which crashes it");
  if (call_is_verdict(result) && result != CALL_BLOCKED && result != CALL_NO_RETURN) {
    follow_verdict(&call, result, class);
  } else if (call_is_verdict(result) || threads.need_attention) {
    schedule(call.number, result, class);
  } else {
    observe_call(call.number, class);
    target_frame.rax = result;
  }
}
