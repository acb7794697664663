#include "rewind/worker/gate.h"

#include <sys/prctl.h>

#include "base/syscall.h"
#include "rewind/calls/descriptors.h"
#include "rewind/calls/process.h"
#include "rewind/calls/signals.h"
#include "rewind/calls/table.h"
#include "rewind/calls/timers.h"
#include "rewind/campaign.h"
#include "rewind/engine.h"
#include "rewind/memory/heap.h"
#include "rewind/modules.h"
#include "rewind/patches.h"
#include "rewind/worker/observe.h"
#include "rewind/worker/switch.h"
#include "rewind/worker/worker.h"
#include "vfs/vfs.h"

static bool uses_vfs;
static bool pipes_seem_open, snapshot_follows_pipes;
static const char *bail_reason;

const char *gate_close(bool use_vfs) {
  struct range exempt = modules_own_range();
  uses_vfs = use_vfs;
  gate_route = gate_call;
  if (raw_syscall(SYS_prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, exempt.start,
                  range_bytes(exempt), NULL) < 0)
    return "the kernel has no Syscall User Dispatch (Linux 5.11 or later)";
  campaign.observations->patched_sites = patches_apply(gate_entry);
  return NULL;
}

void gate_expect_pipes_closed(bool then_snapshot) {
  pipes_seem_open = true;
  snapshot_follows_pipes = then_snapshot;
}

long gate_bail(const char *reason) {
  bail_reason = reason;
  return CALL_BAIL;
}

long gate_pass(const struct call *call) {
  const long *arg = call->arg;
  return raw_syscall6(call->number, arg[0], arg[1], arg[2], arg[3], arg[4], arg[5]);
}

static bool closes_pipe(const struct call *call) {
  int fd = (int)call->arg[0];
  if (call->number != SYS_close || (fd != ENGINE_REQUEST_FD && fd != ENGINE_ANSWER_FD))
    return false;
  gate_frame.rax = 0;
  pipes_seem_open = fd != ENGINE_ANSWER_FD;
  if (!pipes_seem_open && snapshot_follows_pipes) worker_take_snapshot();
  return true;
}

static long answer_from_vfs(const struct call *call, enum control_call_class *class) {
  long result = vfs_call(call);
  *class = vfs_reached_kernel() ? CONTROL_PASSED : CONTROL_EMULATED;
  return result == CALL_BAIL ? gate_bail(vfs_bail_reason()) : result;
}

static long answer(const struct call *call, enum control_call_class *class) {
  const struct call_rule *rule = call_rule(call->number);
  if (rule->handler) {
    *class = rule->class;
    return rule->needs_run && !worker_has_snapshot() ? CALL_NEEDS_INPUT : rule->handler(call);
  }
  if (uses_vfs && vfs_handles(call->number)) return answer_from_vfs(call, class);
  *class = CONTROL_PASSED;
  if (!uses_vfs && descriptors_handle(call->number))
    return worker_has_snapshot() ? descriptors_call(call) : CALL_NEEDS_INPUT;
  return gate_bail(rule->bail_reason ? rule->bail_reason : "makes a call that cannot be undone");
}

// The next resume makes the current call again.
static void repeat_call(void (*route)(void)) {
  gate_frame.rcx = gate_frame.rip;
  gate_frame.rip = (long)route;
}

// Without the VFS a run may already have changed the disk, and a rerun would see that. So the
// worker turns into a plain process and finishes the run.
static bool leave_for_good(void) {
  if (uses_vfs || !descriptors_changed_outside() || timers_are_virtual() || process_is_virtual())
    return false;
  raw_syscall(SYS_prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF);
  gate_route = gate_bypass;
  repeat_call(gate_bypass);
  heap_release();
  worker_release();
  signals_release();
  return true;
}

void gate_dispatch(void) {
  const struct frame *frame = &gate_frame;
  const struct call call = {(int)frame->rax,
                            {frame->rdi, frame->rsi, frame->rdx, frame->r10, frame->r8, frame->r9}};
  if (pipes_seem_open && closes_pipe(&call)) return;
  enum control_call_class class;
  long result = answer(&call, &class);
  if (result == CALL_NEEDS_INPUT || (result == CALL_BAIL && !worker_has_snapshot())) {
    repeat_call(gate_call);
    worker_take_snapshot();
  }
  observe_call(call.number, result == CALL_BAIL ? CONTROL_BAILED : class);
  if (result == CALL_BAIL) {
    observe_bail(call.number, bail_reason);
    if (!leave_for_good()) worker_bail();
  } else if (result == CALL_DIRECT) {
    signals_note_direct_call(&call);
    repeat_call(gate_direct_call);
  } else {
    gate_frame.rax = result;
  }
}
