// A system call that the target made, as the gate hands it to a handler.
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct call {
  long number;
  long arg[6];
};

// A handler returns the call's result, a negated errno, or one of these verdicts.

// The call cannot be answered exactly: drop the run and repeat it in a plain fork.
#define CALL_BAIL LONG_MIN
// Only before the snapshot: the call depends on the input or cannot be shared by all runs. Nothing
// has changed; the gate takes the snapshot and makes the call again.
#define CALL_NEEDS_INPUT (LONG_MIN + 1)
// The run has ended.
#define CALL_FINISHED (LONG_MIN + 2)
// The kernel is to answer, in the target's own context, where the call can block.
#define CALL_DIRECT (LONG_MIN + 3)
// Two that only the gate gives, to the worker: the run is out of time; the call is the worker's
// own.
#define CALL_TIMED_OUT (LONG_MIN + 4)
#define CALL_FOR_WORKER (LONG_MIN + 5)
// The call has no result: its thread has ended, or has returned from a signal.
#define CALL_NO_RETURN (LONG_MIN + 6)
// The call cannot go on yet. Its thread is parked, and the whole call is repeated when something
// may have changed. The handler has filled in the thread's `struct call_wait`.
#define CALL_BLOCKED (LONG_MIN + 7)

static inline bool call_is_verdict(long result) { return result <= CALL_BLOCKED; }

// As in the kernel, the error of a call that a signal has interrupted and that SA_RESTART restarts.
#define ERESTARTSYS 512
// The same for a call that is always restarted.
#define ERESTARTNOINTR 513

#define WAIT_FOREVER INT64_MAX

// What a blocked call keeps from one try to the next. It is all zero during the first try.
struct call_wait {
  // Set by the host.
  bool is_repeat;
  bool is_interrupted;  // A signal's handler is due, so this try must not block.
  // Set by the handler. Times are in nanoseconds, or WAIT_FOREVER.
  bool has_mask;
  uint64_t mask;        // The thread's signal mask while it waits.
  int64_t time_left;    // Of the call's timeout. The host counts it down.
  int64_t retry_after;  // Until time alone could change the answer, as for a timerfd.
  int64_t due;          // On the monotonic clock: a second timeout, which the handler watches.
  size_t done;          // Bytes already transferred.
  void *held;           // The open file that is waited for, which outlives its descriptor.
  int held_fd;
};
