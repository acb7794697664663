// The run model: where a worker is in its life, and how a run ends. Every layer of the runtime
// reads this one, and it depends on none of them.
//
// A handler never calls up into the gate or the worker. It returns a result or a verdict (see
// base/call.h), and leaves the verdict's details here.
//
// None of the runtime's memory is rewound. So each part marks its state as the process's, which it
// saves at the snapshot and restores itself, or as the run's, which it drops.
#pragma once

#include <stdnoreturn.h>

#include "base/call.h"
#include "base/check.h"
#include "control.h"
#include "rewind/os/ranges.h"
#include "rewind/run/frame.h"

enum phase {
  PHASE_SET_UP,    // From the loader to the stock server's fork. It cannot be part of a run.
  PHASE_START_UP,  // From there to the snapshot.
  PHASE_RUN,
};

struct run {
  // The worker's.
  enum phase phase;
  bool uses_vfs, is_persistent;
  bool has_peer;  // The input is the other end of a socket.
  int pid;        // As the target sees it. A fresh run shows that of the worker which it repeats.
  int real_pid, engine_pid;
  uint64_t hang_limit_ns;
  struct control_observations *seen;
  struct range watched;  // Start-up ends at its first touch of this memory.

  // The run's.
  uint64_t ordered_ns, limit_ns;  // When the engine's clock started, and what it allows.
  volatile bool must_stop;        // That time is up.
  bool has_deadlocked;            // After CALL_TIMED_OUT.
  int status;                     // After CALL_FINISHED.
  enum reason_code reason;        // These two after CALL_BAIL.
  char phrase[CONTROL_REASON_BYTES];
};

extern struct run run;

static inline bool run_has_snapshot(void) { return run.phase == PHASE_RUN; }

// Both return their verdict. The phrase is for users, and says what the target does.
__attribute__((cold, format(printf, 2, 3))) long run_bail(enum reason_code reason,
                                                          const char *phrase, ...);
long run_finish(int wait_status);

// A bail that costs the worker, for where the gate cannot be left in order.
__attribute__((cold)) noreturn void run_abandon(enum reason_code reason, const char *phrase);

// Makes the call for real, from inside the gate. It must not block.
long call_pass(const struct call *call);
