// How the runtime's own handlers block. base/call.h has the protocol.
#pragma once

#include "rewind/threads/thread.h"

// Returns CALL_BLOCKED; or `if_timed_out` once `timeout` has passed since the first try; or
// `if_interrupted`. Only a deadline, a signal or a futex's wake can end such a wait.
static inline long block_quietly(int64_t timeout, long if_timed_out, long if_interrupted) {
  struct thread *thread = threads.current;
  struct call_wait *wait = &thread->wait;
  if (wait->is_repeat ? !wait->time_left : !timeout) return if_timed_out;
  if (wait->is_interrupted) return if_interrupted;
  if (!wait->is_repeat) wait->time_left = timeout;
  wait->retry_after = WAIT_FOREVER;
  thread->blockage.is_quiet = true;
  return CALL_BLOCKED;
}
