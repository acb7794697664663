#include "rewind/server/plain.h"

#include <sys/wait.h>

#include "base/bytes.h"
#include "rewind/campaign.h"
#include "rewind/engine.h"
#include "rewind/input.h"
#include "rewind/os.h"
#include "rewind/server/sentinel.h"
#include "rewind/stack.h"

static bool has_run;

ON_WAY_OUT void plain_start(struct child *child) {
  input_make_real();
  if (!has_run) has_run = true;  // After a fork, a store costs a copy of its page.
  if (child_fork(child)) stack_leave();
}

bool plain_has_run(void) {
  bool result = has_run;
  has_run = false;
  return result;
}

// A persistent harness stops itself after each input. A plain run ends there.
static int end_if_stopped(struct child *child, int status) {
  if (!WIFSTOPPED(status)) return status;
  child_kill(child);
  return 0;
}

int plain_answer(struct control_timing *timing) {
  struct child child;
  uint64_t start = os_now_ns();
  plain_start(&child);
  engine_send(child.pid);
  int status = end_if_stopped(&child, child_wait(&child, engine.is_persistent));
  campaign_count(timing, os_now_ns() - start);
  return status;
}

struct plain_result plain_wait(struct child *child, uint64_t deadline_ns, bool watch_sentinel) {
  do {
    enum child_state state = child_state(child);
    if (state == CHILD_ENDED || (state == CHILD_STOPPED && engine.is_persistent))
      return (struct plain_result){child_wait(child, true), false};
  } while ((!watch_sentinel || sentinel_is_alive()) && children_sleep(deadline_ns));
  child_kill(child);
  return (struct plain_result){PLAIN_TIMED_OUT_STATUS, true};
}

static struct plain_result run(uint64_t deadline_ns, bool watch_sentinel) {
  struct child child;
  engine_clear_coverage();
  plain_start(&child);
  struct plain_result result = plain_wait(&child, deadline_ns, watch_sentinel);
  result.status = end_if_stopped(&child, result.status);
  return result;
}

struct plain_result plain_rerun(enum plain_watch watch) {
  uint64_t start = os_now_ns();
  struct plain_result result =
      watch == WATCH_SENTINEL ? run(UINT64_MAX, true) : run(plain_engine_deadline(), false);
  campaign_count(&campaign.status->forked, os_now_ns() - start);
  return result;
}

struct plain_result plain_extra_run(uint64_t deadline_ns) {
  return run(deadline_ns, false);
}

uint64_t plain_engine_deadline(void) {
  return os_now_ns() + (campaign.control->setup.longest_timeout_ms + 250UL) * NS_PER_MS;
}

uint64_t plain_extra_deadline(void) {
  const struct control_timing *timing = &campaign.status->profiling;
  uint64_t usual_ns = timing->nanoseconds / max_size(timing->runs, 1);
  return min_size(os_now_ns() + 50 * NS_PER_MS + 20 * usual_ns, plain_engine_deadline());
}
