// The gate: every system call of the target's, from a patched site or a trap, arrives here.
//
// The worker and the target are coroutines on one thread. gate_run lets the target go on until a
// handler's verdict concerns the worker, and returns that verdict. In between, the gate runs on the
// runtime's stack below the worker's frames. It is never re-entered.
#pragma once

#include <stdnoreturn.h>

#include "base/call.h"

// Has the kernel trap all calls from outside this library. Returns false if it cannot.
bool gate_switch_on(void);

// Resumes the target at target_frame. Returns one of these:
// - CALL_NEEDS_INPUT or CALL_BAIL. The next resume makes the same call again.
// - CALL_FINISHED or CALL_TIMED_OUT.
// - CALL_FOR_WORKER, in set-up, with the call still in target_frame and its result to be put there.
long gate_run(void);

// The call that the gate last stopped at, or -1.
long gate_stopped_at(void);

// From inside the gate: makes gate_run return.
noreturn void gate_stop(long verdict);

// While set, it picks the calls that the worker answers itself.
extern bool (*gate_is_for_worker)(const struct call *call);
