#include "rewind/run/stopwatch.h"

#include "rewind/run/run.h"

// A prime, so that it does not keep step with the engine's stages.
enum { RUNS_PER_SAMPLE = 31 };

struct stopwatch stopwatch;

static uint64_t lap(void) {
  uint64_t before = stopwatch.began;
  stopwatch.began = __builtin_ia32_rdtsc();
  return stopwatch_since(before, stopwatch.began);
}

void stopwatch_begin_run(bool counts) {
  stopwatch.is_on = counts;
  if (!counts) return;
  // A worker's first run pays for its page faults, and would be no fair sample.
  stopwatch.times_calls = stopwatch.runs++ % RUNS_PER_SAMPLE == 1;
  stopwatch.in_calls = 0;
  lap();
}

void stopwatch_end_run(bool has_timed_out) {
  struct control_ticks *ticks = &run.seen->ticks;
  if (!stopwatch.is_on) return;
  uint64_t spent = lap();
  *(has_timed_out ? &ticks->timed_out : &ticks->running) += spent;
  if (stopwatch.times_calls && !has_timed_out) {
    ticks->sampled += spent;
    ticks->sampled_calls += stopwatch.in_calls;
  }
  stopwatch.times_calls = false;
}

void stopwatch_end_rewind(void) {
  if (stopwatch.is_on) run.seen->ticks.rewinding += lap();
}
