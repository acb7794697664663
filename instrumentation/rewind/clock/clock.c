#include "rewind/clock/clock.h"

#include "base/bytes.h"
#include "base/syscall.h"
#include "rewind/run/draws.h"
#include "rewind/run/run.h"
#include "vfs/host.h"

// Start-up that waits for longer ends there, and its runs are hangs.
#define LONGEST_STARTUP_WAIT_NS (600 * NS_PER_SECOND)
// Of a run after its snapshot. A fork takes about as long.
#define LONGEST_DELAY_NS (1UL << 18)

// No processor counts faster than 8 GHz, so cycles give a lower bound on time without calibration.
enum { MOST_CYCLES_PER_NS = 8, CYCLES_BETWEEN_READINGS = 1 << 14 };

struct run_clock run_clock;
static struct run_clock snapshot;
static int64_t origins[CLOCK_TAI + 1];
static int64_t real_origin;  // Where real time would have begun, on the machine's clock.
static bool stops_between_runs;

static int64_t ask_kernel(clockid_t clock) {
  struct timespec time = {0};
  raw_syscall(SYS_clock_gettime, clock, &time);
  return timespec_to_ns(time);
}

// The vDSO leads to the gate, so this takes a system call. Readings in quick succession share one.
int64_t clock_of_machine(void) {
  static uint64_t asked_at;
  static int64_t answer;
  // Start-up may run with rdtsc forbidden.
  if (run.phase != PHASE_RUN) return ask_kernel(CLOCK_MONOTONIC);
  uint64_t cycles = __builtin_ia32_rdtsc() - asked_at;
  if (cycles < CYCLES_BETWEEN_READINGS) return answer + (int64_t)(cycles / MOST_CYCLES_PER_NS);
  answer = ask_kernel(CLOCK_MONOTONIC);
  asked_at = __builtin_ia32_rdtsc();
  return answer;
}

void clock_start(void) {
  static const clockid_t clocks[] = {CLOCK_REALTIME, CLOCK_MONOTONIC, CLOCK_MONOTONIC_RAW,
                                     CLOCK_BOOTTIME, CLOCK_TAI};
  for (size_t i = 0; i < COUNT_OF(clocks); i++)
    origins[clocks[i]] = draws_note(ask_kernel(clocks[i]));
  origins[CLOCK_REALTIME_COARSE] = origins[CLOCK_REALTIME_ALARM] = origins[CLOCK_REALTIME];
  origins[CLOCK_MONOTONIC_COARSE] = origins[CLOCK_MONOTONIC];
  origins[CLOCK_BOOTTIME_ALARM] = origins[CLOCK_BOOTTIME];
  real_origin = clock_of_machine();
}

void clock_checkpoint(bool stops) {
  run_clock.skipped = 0;
  snapshot = run_clock;
  stops_between_runs = stops;
}

void clock_begin_run(void) {
  run_clock = snapshot;
  // Without this delay, all runs would read nearly the same microsecond.
  int64_t delay = (int64_t)(run.ordered_ns % LONGEST_DELAY_NS);
  if (stops_between_runs)
    real_origin = (int64_t)run.ordered_ns - snapshot.real - delay;
  else  // Files get their times without a new reading.
    run_clock.real += ns_until(draws_note((int64_t)run.ordered_ns - real_origin), snapshot.real);
}

bool clock_is_of_the_run(clockid_t clock) {
  return clock >= 0 && clock <= CLOCK_TAI && origins[clock];
}

int64_t clock_last_read(clockid_t clock) {
  return ns_add(origins[clock] + run_clock.real, run_clock.schedule);
}

static int64_t real_time(void) { return clock_of_machine() - real_origin; }

int64_t clock_peek(clockid_t clock) {
  return ns_add(clock_last_read(clock), ns_until(real_time(), run_clock.real));
}

int64_t clock_read(clockid_t clock) {
  int64_t real = draws_reading(real_time());
  // Past the end of its log, a fresh run gets live readings, which may be behind.
  run_clock.real = real > run_clock.real ? real : run_clock.real + 1;
  return clock_last_read(clock);
}

static int64_t hang_limit(void) {
  if (!run_has_snapshot()) return LONGEST_STARTUP_WAIT_NS;
  return (int64_t)max_size(run.hang_limit_ns, run.limit_ns);
}

bool clock_would_hang(int64_t delay) { return ns_add(run_clock.skipped, delay) > hang_limit(); }

bool clock_has_hung(void) {
  return run_clock.skipped && clock_would_hang(clock_of_machine() - (int64_t)run.ordered_ns);
}

void clock_jump(int64_t delay, bool is_charged) {
  run_clock.schedule = ns_add(run_clock.schedule, delay);
  if (is_charged) run_clock.skipped += delay;
}

int64_t host_clock(clockid_t clock) { return clock_read(clock); }
int64_t host_clock_as_last_read(clockid_t clock) { return clock_last_read(clock); }
