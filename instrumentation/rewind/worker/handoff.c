#include "rewind/worker/handoff.h"

#include <linux/futex.h>

#include "base/syscall.h"
#include "base/text.h"
#include "rewind/os/os.h"
#include "rewind/run/run.h"

static struct link *shared;
static uint32_t order, capacity;
static bool yields;

void handoff_start(struct link *link, uint32_t input_capacity) {
  shared = link;
  capacity = input_capacity;
  order = link->order;
}

void handoff_pass_fork(void) { shared->has_passed_fork = true; }

void handoff_report_snapshot(uint64_t startup_ns) {
  shared->startup_ns = startup_ns;
  handoff_report(OUTCOME_FINISHED, 0, false);
}

void handoff_refuse(enum reason_code reason, const char *phrase) {
  shared->refusal_code = reason;
  text_format(shared->refusal, sizeof shared->refusal, "%s", phrase);
  handoff_report(OUTCOME_REFUSED, 0, true);
  os_exit(1);
}

// Only the very next number is an order: the target may have written any other.
static void sleep_until_order(void) {
  shared->worker_sleeps = true;
  for (uint32_t seen; (seen = shared->order) != order + 1;)
    raw_syscall(SYS_futex, &shared->order, FUTEX_WAIT, seen, NULL);
  atomic_store_explicit(&shared->worker_sleeps, false, memory_order_relaxed);
}

struct order handoff_await_order(void) {
  for (int i = 0; yields && i < LINK_MOST_YIELDS && shared->order != order + 1; i++)
    raw_syscall(SYS_sched_yield);
  if (shared->order != order + 1) sleep_until_order();
  order++;
  yields = shared->yields;
  run.ordered_ns = shared->began_ns;
  run.limit_ns = shared->limit_ns;
  return (struct order){shared->task, min_size(shared->input_bytes, capacity),
                        shared->must_revalidate};
}

void handoff_begin_preparing(void) { shared->stage = STAGE_PREPARING; }

void handoff_end_preparing(void) {
  shared->began_ns = run.ordered_ns = os_now_ns();
  shared->stage = STAGE_RUNNING;
}

void handoff_begin_rewinding(void) {
  atomic_store_explicit(&shared->stage, STAGE_REWINDING, memory_order_relaxed);
}

void handoff_name_changed_file(const char *path) {
  text_format(shared->changed_file, sizeof shared->changed_file, "%s", path);
}

void handoff_report(enum link_outcome outcome, int status, bool is_spent) {
  shared->outcome = outcome;
  shared->status = status;
  shared->is_spent = is_spent;
  shared->has_deadlocked = run.has_deadlocked;
  atomic_store_explicit(&shared->reported, order, memory_order_release);
  shared->bell++;
  if (shared->server_sleeps) raw_syscall(SYS_futex, &shared->bell, FUTEX_WAKE, 1);
}
