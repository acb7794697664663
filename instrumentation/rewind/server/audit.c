#include "rewind/server/audit.h"

#include "base/bytes.h"
#include "rewind/campaign.h"
#include "rewind/engine.h"
#include "rewind/input.h"
#include "rewind/os.h"
#include "rewind/server/orders.h"
#include "rewind/server/plain.h"

// Each nanosecond of auditing is paid for with this many without.
enum { REST_FACTOR = 80 };
// A difference must survive this many pairs of runs before it counts against rewinding.
enum { ROUNDS = 8 };

// What a run gave. One that bailed or timed out gave nothing.
struct behaviour {
  bool is_known;
  uint64_t fingerprint;
};

enum verdict { AGREES, UNKNOWN, RANDOM, MISMATCH };

void audit_try_input(void) {
  uint64_t start = os_now_ns();
  struct report report = orders_try(TASK_TRIAL, plain_extra_deadline());
  if (report.outcome != OUTCOME_TIMED_OUT) {
    campaign.status->trials_bailed +=
        report.outcome != OUTCOME_FINISHED || engine_calls_it_a_crash(report.status);
    campaign_count(&campaign.status->trials, os_now_ns() - start);
  }
  engine_clear_coverage();
}

// A crash always gets its answer from a plain fork, so there is nothing to compare.
static struct behaviour run_rewound(void) {
  if (!orders_prepare_worker()) return (struct behaviour){0};
  input_refresh();
  struct report report = orders_try(TASK_TRY, plain_extra_deadline());
  bool is_known = report.outcome == OUTCOME_FINISHED && !engine_calls_it_a_crash(report.status);
  return (struct behaviour){is_known, engine_fingerprint(report.status)};
}

static struct behaviour run_plain(void) {
  struct plain_result result = plain_extra_run(plain_extra_deadline());
  return (struct behaviour){!result.timed_out, engine_fingerprint(result.status)};
}

// The rewound run goes first: it leaves the disk alone, so both start from the same one.
static enum verdict compare(void) {
  uint64_t first_plain = 0;
  for (int round = 0; round < ROUNDS; round++) {
    struct behaviour rewound = run_rewound();
    struct behaviour plain = rewound.is_known ? run_plain() : rewound;
    if (!plain.is_known) return UNKNOWN;
    if (round == 0) first_plain = plain.fingerprint;
    if (plain.fingerprint != first_plain) return RANDOM;
    if (plain.fingerprint == rewound.fingerprint) return round == 0 ? AGREES : RANDOM;
  }
  return MISMATCH;
}

static enum verdict audit_next_input(void) {
  const struct control_command *command = &campaign.control->command;
  uint32_t posted = command->audit_posted;
  if (posted == campaign.status->audit_taken) return compare();
  input_substitute(command->audit_input, command->audit_bytes);
  campaign.status->audit_taken = posted;
  enum verdict verdict = compare();
  input_end_substitution();
  return verdict;
}

void audit_if_due(void) {
  static uint64_t due_ns;
  uint64_t start = os_now_ns();
  if (start < due_ns) return;
  uint64_t files_changed = campaign.status->files_changed;
  enum verdict verdict = audit_next_input();
  // A file that changes between two runs explains any difference, and is reported by itself.
  if (files_changed != campaign.status->files_changed) verdict = UNKNOWN;
  input_refresh();
  engine_clear_coverage();
  uint64_t spent_ns = os_now_ns() - start;
  due_ns = start + REST_FACTOR * spent_ns;
  campaign.status->audits.nanoseconds += spent_ns;
  campaign.status->audits.runs += verdict != UNKNOWN;
  campaign.status->audits_random += verdict == RANDOM;
  campaign.status->audit_mismatches += verdict == MISMATCH;
}
