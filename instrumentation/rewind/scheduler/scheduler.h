// What happens between the end of a call and the target's next instruction: threads park and wake,
// the clock jumps, timers fire and signals are delivered.
//
// The gate comes here only while `threads.need_attention` is set, or for a call that blocks. Each
// function returns 0 or a verdict. It leaves a current thread that can be resumed, which may be
// another than before. If that one `is_in_call`, the gate makes its call again.
#pragma once

#include "rewind/threads/thread.h"

void scheduler_checkpoint(void);
void scheduler_begin_run(void);

// `result` is the handler's: a value, CALL_BLOCKED or CALL_NO_RETURN. A call of the VFS may have
// changed what other threads wait for.
long scheduler_end_call(long number, long result, bool concerns_files);

// The gate was entered for a signal that has been sent.
long scheduler_deliver(void);

// The gate was entered by a tick, or by the last of the current thread's single steps.
long scheduler_tick(void);
long scheduler_preempt(void);

// For handlers: the others get their turn when this call ends.
void scheduler_yield(void);

// Ends a thread at once, wherever it is. The scheduler goes on with another.
void scheduler_end_thread(struct thread *thread);
