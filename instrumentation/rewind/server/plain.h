// Plain runs: the current input in a fresh fork, with real files and no gate, as in stock AFL++.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "control.h"
#include "rewind/server/children.h"

// The engine ignores the status of a run that it has timed out. Should someone else have killed
// the sentinel, this one at least is no crash.
enum { PLAIN_TIMED_OUT_STATUS = 0 };

struct plain_result {
  int status;
  bool timed_out;
};

// Sends the engine the child's own pid, and returns the status to send next.
int plain_answer(struct control_timing *timing);

// What tells that the engine has timed out a run whose pid word is already sent.
enum plain_watch {
  WATCH_SENTINEL,
  WATCH_CLOCK,  // That pid is dead already, so only the engine's longest timeout is certain.
};

// Answers a request in place of a dropped run.
struct plain_result plain_rerun(enum plain_watch watch);

// A run that the engine does not hear of.
struct plain_result plain_extra_run(uint64_t deadline_ns);

// Starts the child for a run, or for a stock loop.
void plain_start(struct child *child);

// Waits for the end of the child's run. If it times out, the child is killed.
struct plain_result plain_wait(struct child *child, uint64_t deadline_ns, bool watch_sentinel);

// For runs that the engine does not time: far more than plain runs have been taking.
uint64_t plain_extra_deadline(void);
// By this time the engine has timed out a run that starts now.
uint64_t plain_engine_deadline(void);

// Whether a plain run, which can write the real disk, has started since the last call.
bool plain_has_run(void);
