// Draws: what decides a run besides its input. Those are random bytes, clock readings, the pid and
// the order of threads.
//
// Each is derived from, or noted in, a record that the server owns. A fresh run gets a copy of that
// record, and so repeats another worker's start-up and run. Each phase has a part of its own,
// so that a busy start-up cannot fill the run's log.
#pragma once

#include <stddef.h>

#include "worker_link.h"

// Before the target's first instruction. Settles `run.pid`.
void draws_start(struct link_record *record, bool replays, bool snapshots_early);
void draws_pass_fork(void);
void draws_begin_run(void);

// If not, a handler that is about to draw returns CALL_NEEDS_INPUT.
bool draws_are_allowed(void);

// The next eight random bytes.
uint64_t draws_random(void);

// Logs a reading of the clock and returns it. A fresh run gets the logged one, while the log lasts.
int64_t draws_reading(int64_t live);

// The same for a value that decides nothing until the clock is read.
int64_t draws_note(int64_t live);

// Something has decided the run that a fresh run cannot repeat.
void draws_note_chance(void);

// The seed for the order of threads; 0 for the fixed order. Only call it where there is a choice.
uint64_t draws_schedule(void);

int draws_pid(void);

// The latest `count` answers of draws_pid only served to address a signal.
void draws_excuse_pid(unsigned count);
