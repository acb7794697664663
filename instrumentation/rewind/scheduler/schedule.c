#include "rewind/scheduler/schedule.h"

#include <elf.h>
#include <gnu/libc-version.h>

#include "rewind/os/modules.h"
#include "rewind/os/os.h"
#include "rewind/run/draws.h"

enum {
  CALLS_PER_TURN = 1000,
  // A step costs microseconds. A plan has up to 1 << STEP_BITS, and short ones are likelier.
  STEP_BITS = 9,
  PLANS_PER_RUN = 6,
  LIBRARY_STEPS_PER_PLAN = 300,
};

static struct {
  bool is_drawn;
  uint64_t random;  // 0 in the fixed schedule.
  unsigned calls;
  uint64_t call_odds, step_odds;  // Of ending a turn in each way: one in so many, or 0 for never.
  unsigned steps_left, library_steps_left, plans;
  uintptr_t last_step;
} schedule;

static uint64_t random_below(uint64_t limit) {
  schedule.random ^= schedule.random << 13;
  schedule.random ^= schedule.random >> 7;
  schedule.random ^= schedule.random << 17;
  return (schedule.random * 0x2545f4914f6cdd1dUL >> 32) % limit;
}

// A run that never has a second thread draws no schedule.
static void draw_schedule(void) {
  if (schedule.is_drawn || threads.count == 1) return;
  schedule.is_drawn = true;
  schedule.random = draws_schedule();
  if (!schedule.random) return;
  // One way at a time: the thread that enters another's window has to get through it undisturbed.
  if (random_below(3)) {
    schedule.call_odds = 2UL << random_below(5);
  } else {
    schedule.step_odds = 2UL << random_below(1 + random_below(6));
  }
}

static bool has_luck(uint64_t odds) { return odds && !random_below(odds); }

void schedule_begin_run(void) {
  schedule = (__typeof__(schedule)){0};
  draw_schedule();
}

static struct thread *next_in_turn(thread_test *can_go_on) {
  struct thread *start = threads.current->next;
  for (struct thread *thread = start; thread; thread = thread->next)
    if (can_go_on(thread)) return thread;
  for (struct thread *thread = threads.first; thread != start; thread = thread->next)
    if (can_go_on(thread)) return thread;
  return NULL;
}

static struct thread *any_other(thread_test *can_go_on) {
  struct thread *chosen = NULL;
  unsigned seen = 0;
  FOR_EACH_THREAD(thread) {
    if (thread != threads.current && can_go_on(thread) && !random_below(++seen)) chosen = thread;
  }
  return chosen;
}

struct thread *schedule_choose(thread_test *can_go_on) {
  struct thread *chosen = schedule.random ? any_other(can_go_on) : NULL;
  schedule.calls = 0;
  return chosen ? chosen : next_in_turn(can_go_on);
}

bool schedule_switches_at_call(void) {
  draw_schedule();
  return threads.count > 1 && (++schedule.calls >= CALLS_PER_TURN || has_luck(schedule.call_odds));
}

void schedule_plan_steps(thread_test *can_go_on) {
  if (schedule.plans == PLANS_PER_RUN || !has_luck(schedule.step_odds)) return;
  // Only the thread's next call could give another thread something to do.
  if (!any_other(can_go_on)) return;
  schedule.steps_left = 1 + random_below(8UL << random_below(STEP_BITS - 2));
  schedule.library_steps_left = LIBRARY_STEPS_PER_PLAN;
  schedule.last_step = 0;
  schedule.plans++;
  target_frame.flags |= TRAP_FLAG;
}

// How many instructions libc and the loader take depends on addresses, which differ in afl-run.
static bool is_in_system_library(uintptr_t rip) {
  return range_has(modules_range_at((uintptr_t)gnu_get_libc_version), rip) ||
         range_has(modules_range_at(os_auxiliary_value(AT_BASE)), rip);
}

enum step schedule_count_step(uintptr_t rip) {
  if (!schedule.steps_left) return STEP_NOT_OURS;
  // A string instruction stops after each element.
  bool counts = rip != schedule.last_step && !is_in_system_library(rip);
  schedule.last_step = rip;
  if (!counts) return --schedule.library_steps_left ? STEP_AGAIN : STEP_FREELY;
  return --schedule.steps_left ? STEP_AGAIN : STEP_ENDS_TURN;
}

void schedule_stop_stepping(void) { schedule.steps_left = 0; }
