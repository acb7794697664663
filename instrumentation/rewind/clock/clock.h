// The run's one clock, which system calls, the vDSO, timers and file times all show.
//
// It is the sum of two parts:
//
// - Schedule time moves only by what the program does: it jumps when every thread waits, and each
//   call adds a little. Waits end by it alone, so their order is the same on a busy machine.
// - Real time is taken in whenever the clock is read. Each reading is a draw.
//
// A run resumes both where the snapshot left them. All times are in nanoseconds.
#pragma once

#include "base/nanoseconds.h"

struct run_clock {
  int64_t schedule;
  int64_t real;     // As last read.
  int64_t skipped;  // What this run would have spent waiting.
};

extern struct run_clock run_clock;

void clock_start(void);
// Unless the clock `stops`, each run finds the present time.
void clock_checkpoint(bool stops);
void clock_begin_run(void);

// Whether `clock` is one of those that all follow the run's, each from an origin of its own.
bool clock_is_of_the_run(clockid_t clock);

int64_t clock_read(clockid_t clock);

// The same without the real time since the last reading, and so no draw.
int64_t clock_last_read(clockid_t clock);

// What clock_read would give. It is no draw, so the target must not see it.
int64_t clock_peek(clockid_t clock);

// The machine's monotonic clock. Nothing that the target sees may depend on it but by a draw.
int64_t clock_of_machine(void);

// Whether a run that had really waited for `delay` more would be a hang to the engine.
bool clock_would_hang(int64_t delay);

// Whether the run that has just ended would have been one, had it really waited.
bool clock_has_hung(void);

void clock_jump(int64_t delay, bool is_charged);
