#include "rewind/worker/startup.h"

#include <sys/mman.h>
#include <sys/prctl.h>

#include "base/syscall.h"
#include "rewind/calls/segments.h"
#include "rewind/clock/clock.h"
#include "rewind/gate/gate.h"
#include "rewind/memory/regions.h"
#include "rewind/os/os.h"
#include "rewind/os/zone.h"
#include "rewind/run/draws.h"
#include "rewind/run/observe.h"
#include "rewind/run/run.h"

struct map_word {
  uint64_t *place;
  uint64_t value;
};

static const struct link_launch *launch;
static struct map_word *words;
static size_t word_count;

// An input in shared memory can be read without a system call, and so can the time-stamp counter.
// While they are watched that faults instead, and every run starts with the faulting instruction.
static void watch(bool is_on) {
  int counter = is_on && !draws_are_allowed() ? PR_TSC_SIGSEGV : PR_TSC_ENABLE;
  if (!range_protect(run.watched, is_on ? PROT_NONE : PROT_READ | PROT_WRITE) ||
      raw_syscall(SYS_prctl, PR_SET_TSC, counter) < 0)
    run_abandon(WHY_SYSTEM, "cannot be watched during its start-up");
}

uint64_t startup_run(const struct link_launch *given, enum link_start start) {
  launch = given;
  if (start == START_AFTER_FORK) {
    observe_snapshot(SNAPSHOT_FORK, -1);
    return 0;
  }
  if (launch->input_is_in_memory) run.watched = segments_find(launch->input_id);
  watch(true);
  uint64_t began_ns = os_now_ns();
  int64_t skipped_before = run_clock.skipped;
  long verdict = gate_run();
  uint64_t spent_ns = os_now_ns() - began_ns + (run_clock.skipped - skipped_before);
  CHECK(verdict == CALL_NEEDS_INPUT || verdict == CALL_BAIL, "only a run comes to an end");
  watch(false);
  run.watched = (struct range){0, 0};
  observe_snapshot(verdict == CALL_BAIL ? SNAPSHOT_BAIL : SNAPSHOT_NEEDS_RUN, gate_stopped_at());
  return spent_ns;
}

const char *startup_end(void) {
  struct range map = segments_find(launch->map_id);
  uint64_t *first = (uint64_t *)map.start;
  uint64_t *end = first + min_size(launch->map_bytes, range_bytes(map)) / sizeof *first;
  size_t count = 0;
  for (const uint64_t *place = first; place < end; place++) count += *place != 0;
  if (count == 0) return NULL;
  words = zone_map(count * sizeof *words);
  if (!words) return "the -m limit leaves no room for a snapshot";
  for (uint64_t *place = first; place < end && word_count < count; place++)
    if (*place) words[word_count++] = (struct map_word){place, *place};
  return NULL;
}

void startup_replay_coverage(void) {
  for (const struct map_word *word = words, *end = words + word_count; word < end; word++)
    *word->place = word->value;
}
