#include "rewind/scheduler/tick.h"

#include "base/syscall.h"
#include "rewind/clock/clock.h"
#include "rewind/run/draws.h"
#include "rewind/signals/timers.h"
#include "vfs/host.h"

// The kernel rounds the period up to its own, of at most 10 ms.
#define PERIOD_NS NS_PER_MS
#define LONGEST_INTERVAL_NS (10 * NS_PER_MS)
#define LONGEST_TURN_NS (100 * NS_PER_MS)

enum { SPIN_LOOP_BYTES = 128, PAUSE_INSTRUCTION = 0x90f3 };

static volatile bool is_pending;

static struct {
  int64_t time;     // Of the last tick, or 0 if the run has been idle since.
  int64_t turn_ns;  // For how long the current thread has been seen running.
  bool has_sample;
  bool spins, ends_turn;
  bool has_preempted;  // The order of threads is chance from here on.
  struct frame sample;
} tick;

// A timer on processor time never disturbs a worker that waits, so it can stay on between runs.
bool tick_start(void) {
  static bool is_running;
  const struct sigevent event = {.sigev_signo = TICK_SIGNAL};
  const struct itimerspec period = {.it_interval.tv_nsec = PERIOD_NS,
                                    .it_value.tv_nsec = PERIOD_NS};
  int id = 0;
  if (is_running) return true;
  is_running = raw_syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &id) == 0 &&
               raw_syscall(SYS_timer_settime, id, 0, &period, NULL) == 0;
  return is_running;
}

void tick_arrive(void) { is_pending = true; }
bool tick_is_pending(void) { return is_pending; }

void tick_forget(void) {
  is_pending = tick.has_preempted = false;
  tick.time = 0;
  tick_note_switch();
}

void tick_note_switch(void) {
  tick.turn_ns = 0;
  tick.has_sample = tick.spins = tick.ends_turn = false;
}

static bool follows_pause(long rip) {
  uint16_t code = 0;
  return !host_copy(&code, (const void *)(rip - sizeof code), sizeof code) &&
         code == PAUSE_INSTRUCTION;
}

// A loop that waits changes at most a count, and the low bytes in which coverage is counted. One
// that works moves at least a position and a value.
static bool seems_to_spin(const struct frame *before, const struct frame *now) {
  const long *old = &before->r8, *new = &now->r8;
  unsigned changed = 0;
  if (before->rsp != now->rsp) return false;
  if (follows_pause(now->rip) && now->rip == before->rip) return true;
  for (size_t i = 0; i < offsetof(struct frame, rsp) / sizeof(long); i++)
    changed += (unsigned long)(old[i] ^ new[i]) > UINT8_MAX;
  return changed <= 1 && now->rip - before->rip + 0UL + SPIN_LOOP_BYTES < 2UL * SPIN_LOOP_BYTES;
}

void tick_sample_registers(void) {
  tick.spins = tick.has_sample && seems_to_spin(&tick.sample, &target_frame);
  tick.sample = target_frame;
  tick.has_sample = true;
}

// Only a wait that was there at the last tick has lasted for all of `interval`.
static void shorten_waits(int64_t interval) {
  FOR_EACH_THREAD(thread) {
    struct blockage *blockage = &thread->blockage;
    if (!blockage->is_parked) continue;
    if (blockage->was_seen_by_tick) {
      blockage->deadline = ns_add(blockage->deadline, -interval);
      blockage->retry_time = ns_add(blockage->retry_time, -interval);
    }
    blockage->was_seen_by_tick = true;
    if (ns_min(blockage->deadline, blockage->retry_time) <= run_clock.schedule) draws_note_chance();
    // It waits for a timerfd, which goes by the clock's readings.
    if (blockage->retry_time <= run_clock.schedule) clock_read(CLOCK_MONOTONIC);
  }
}

long tick_pass_time(void) {
  int64_t now = clock_of_machine(), before = tick.time;
  // Time in which the worker did not have the processor is mostly left out.
  int64_t interval = before ? ns_min(now - before, LONGEST_INTERVAL_NS) : 0;
  is_pending = false;
  tick.time = now;
  shorten_waits(interval);
  if (!before) return 0;
  tick.turn_ns += interval;
  tick.ends_turn =
      threads.count > 1 && (tick.spins || tick.has_preempted || tick.turn_ns > LONGEST_TURN_NS);
  tick.has_preempted |= tick.ends_turn;
  if (tick.ends_turn) draws_note_chance();
  return timers_catch_up();
}

bool tick_ends_turn(void) {
  bool ends_turn = tick.ends_turn;
  tick.ends_turn = false;
  return ends_turn;
}
