// Divides the time of the runs that answer the engine, for the profile.
//
// A run costs three readings of the time-stamp counter. Two more for each call would show in the
// speed, so calls are timed only in a sample of the runs.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct stopwatch {
  bool is_on, times_calls;
  uint32_t runs;
  uint64_t began, call_began, in_calls;
};

extern __attribute__((visibility("hidden"))) struct stopwatch stopwatch;

void stopwatch_begin_run(bool counts);
void stopwatch_end_run(bool has_timed_out);
void stopwatch_end_rewind(void);

// Another core's counter may be a little behind.
static inline uint64_t stopwatch_since(uint64_t before, uint64_t now) {
  return now > before ? now - before : 0;
}

static inline void stopwatch_begin_call(void) {
  if (stopwatch.times_calls) stopwatch.call_began = __builtin_ia32_rdtsc();
}

static inline void stopwatch_end_call(void) {
  if (stopwatch.times_calls)
    stopwatch.in_calls += stopwatch_since(stopwatch.call_began, __builtin_ia32_rdtsc());
}
