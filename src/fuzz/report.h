// What the user is told about a campaign: profile_stats, the reason for the mode, the summary.
#pragma once

#include <stdio.h>

#include "fuzz/campaign.h"
#include "fuzz/policy.h"

enum { REPORT_EVENTS = 32, REPORT_REASON_BYTES = 4 * CONTROL_NAME_BYTES + 256 };

struct report_event {
  uint64_t elapsed_ms;
  const char *mode;
  char reason[REPORT_REASON_BYTES];
};

// Runs that answered the engine during one kind of phase, and how long those phases lasted.
struct report_speed {
  uint64_t runs, milliseconds;
};

struct report {
  const struct campaign *campaign;
  const struct policy *policy;
  uint64_t start_ms, now_ms;
  uint64_t runs_profiling, runs_rewound, runs_forked, runs_set_aside;  // Of all servers.
  struct report_speed profiling, afterwards;
  uint64_t profiling_busy_ms;  // The time of the runs and trials in `profiling`.

  // The latest changes of mode, as a ring, and the decision that the newest one announced.
  struct report_event events[REPORT_EVENTS];
  uint32_t event_count;
  enum policy_reason announced_reason;
  uint32_t announced_reprofiles;
};

// Accounts for the time since the previous call. Call it before the policy's step.
void report_count_runs(struct report *report, uint64_t now_ms, const struct engine_stats *engine);

// Records the policy's decision if it is news, and returns whether it was.
bool report_note_decision(struct report *report);
const struct report_event *report_latest_event(const struct report *report);

// Never NULL. Its count is 0 if no run has bailed.
const struct control_bail *report_commonest_bail(const struct report *report);

void report_write_stats(const struct report *report, FILE *stream);
void report_write_summary(const struct report *report, FILE *stream);
