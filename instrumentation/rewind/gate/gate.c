#include "rewind/gate/gate.h"

#include <sys/prctl.h>

#include "base/syscall.h"
#include "rewind/calls/kernel_files.h"
#include "rewind/calls/seccomp.h"
#include "rewind/gate/signals.h"
#include "rewind/gate/switch.h"
#include "rewind/gate/table.h"
#include "rewind/os/modules.h"
#include "rewind/run/observe.h"
#include "rewind/run/run.h"
#include "rewind/run/stopwatch.h"
#include "vfs/vfs.h"

bool (*gate_is_for_worker)(const struct call *call);
static long stopped_at;

bool gate_switch_on(void) {
  struct range exempt = modules_own_range();
  gate_route = gate_call;
  return raw_syscall(SYS_prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, exempt.start,
                     range_bytes(exempt), NULL) == 0;
}

long gate_run(void) {
  stopped_at = -1;
  return gate_enter_target();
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
  if (seccomp_is_on && seccomp_overrules(call, &result)) return result;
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

static void follow_verdict(const struct call *call, long verdict, enum control_call_class class) {
  bool is_repeated = verdict == CALL_NEEDS_INPUT || verdict == CALL_BAIL;
  if (!is_repeated || run_has_snapshot())
    observe_call(call->number, verdict == CALL_BAIL ? CONTROL_BAILED : class);
  if (verdict == CALL_DIRECT) {
    signals_note_direct_call(call);
    repeat_call(gate_direct_call);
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
  if (call_is_verdict(result)) {
    follow_verdict(&call, result, class);
  } else {
    observe_call(call.number, class);
    target_frame.rax = result;
  }
}
