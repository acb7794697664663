#include "server/audit.h"

#include "base/bytes.h"
#include "server/crashes.h"
#include "server/evidence.h"
#include "server/input.h"
#include "server/stock.h"
#include "server/workers.h"

// Each nanosecond of auditing is paid for with this many without.
enum { REST_FACTOR = 80 };
// So many plain forks must agree before a difference counts against rewinding.
enum { FORKS = 8 };

enum verdict { AGREES, UNKNOWN, RANDOM, DRAWN, MISMATCH };

struct audit {
  uint64_t start_ns, files_changed;
  uint64_t rewound, plain;  // Fingerprints.
};

static uint64_t due_ns;

bool audit_is_due(const struct server *server) {
  return server->now_ns >= due_ns && control->setup.audits && !server->is_cmplog &&
         !input.is_repeat;
}

// Returns false if the run gave nothing to compare.
static bool fingerprint(struct server *server, struct result result, uint64_t *value) {
  *value = coverage_fingerprint(&server->coverage, result.status);
  return result.kind == RESULT_ENDED;
}

static enum verdict ask_more_forks(struct server *server, const struct audit *audit) {
  for (int i = 1; i < FORKS; i++) {
    struct result result = stock_try(server, stock_extra_limit_ns(server));
    crashes_vouch_for(server, result, NULL);
    uint64_t plain;
    if (!fingerprint(server, result, &plain)) return UNKNOWN;
    if (plain != audit->plain) return RANDOM;
  }
  return MISMATCH;
}

// Fresh runs that differ from each other depend on something that we do not record, such as rdtsc.
static enum verdict ask_fresh_runs(struct server *server, const struct audit *audit) {
  static struct recipe recipe;
  uint64_t fresh[2];
  workers_copy_recipe(server, &recipe);
  for (size_t i = 0; i < COUNT_OF(fresh); i++) {
    struct result result = workers_try_fresh(server, &recipe, TASK_TRY);
    crashes_vouch_for(server, result, &recipe);
    if (!fingerprint(server, result, &fresh[i])) return UNKNOWN;
    if (fresh[i] == audit->rewound) return i == 0 ? DRAWN : RANDOM;
  }
  return fresh[0] == fresh[1] ? MISMATCH : RANDOM;
}

static enum verdict judge(struct server *server, struct audit *audit, struct result plain) {
  if (!fingerprint(server, plain, &audit->plain)) return UNKNOWN;
  if (audit->plain == audit->rewound) return AGREES;
  if (workers_drawn(server) & DRAW_CHANCE) return RANDOM;
  return workers_drawn(server) ? ask_fresh_runs(server, audit) : ask_more_forks(server, audit);
}

// A file that has changed since the rewound run explains any difference, and is reported by itself.
static bool has_disk_changed(struct server *server, const struct audit *audit) {
  server->stock.has_run = true;
  if (workers_prepare(server)) workers_try(server, TASK_TRY, stock_extra_limit_ns(server));
  return audit->files_changed != server->status->files_changed;
}

static void conclude(struct server *server, const struct audit *audit, enum verdict verdict) {
  struct control_status *status = server->status;
  if (verdict > UNKNOWN && has_disk_changed(server, audit)) verdict = UNKNOWN;
  if (verdict == MISMATCH) evidence_keep_mismatch(server);
  uint64_t spent_ns = now_ns() - audit->start_ns;
  due_ns = audit->start_ns + REST_FACTOR * spent_ns;
  status->audits.nanoseconds += spent_ns;
  status->audits.runs += verdict != UNKNOWN;
  status->audits_random += verdict == RANDOM;
  // The engine sees one schedule, so a plain run's other order of threads blurs nothing.
  status->audits_drawn += verdict == DRAWN && !workers_had_threads(server);
  status->audit_mismatches += verdict == MISMATCH;
}

static struct audit begin(const struct server *server) {
  return (struct audit){now_ns(), server->status->files_changed, 0, 0};
}

// The rewound run goes first: it leaves the disk alone, so both start from the same one.
static enum verdict compare(struct server *server, struct audit *audit) {
  struct result rewound = workers_try(server, TASK_TRY, stock_extra_limit_ns(server));
  audit->files_changed = server->status->files_changed;
  if (!fingerprint(server, rewound, &audit->rewound)) return UNKNOWN;
  struct result plain = stock_try(server, stock_extra_limit_ns(server));
  if (!crashes_is_one(server, rewound)) {
    crashes_vouch_for(server, plain, NULL);
    return judge(server, audit, plain);
  }
  bool is_plain_crash = crashes_is_one(server, plain);
  // If both crash, the engine has not run these bytes, but what a post-processor makes of them.
  if (is_plain_crash && control->setup.has_mutator) return UNKNOWN;
  crashes_confirm(server, plain);
  if (is_plain_crash) crashes_vouch_for(server, plain, NULL);
  crashes_settle();
  return UNKNOWN;
}

bool audit_queue_entry(struct server *server) {
  const struct control_command *command = &control->command;
  uint32_t posted = command->audit_posted;
  if (posted == server->status->audit_taken || !workers_prepare(server)) return false;
  struct audit audit = begin(server);
  input_substitute(command->audit_input, min_size(command->audit_bytes, CONTROL_INPUT_BYTES));
  server->status->audit_taken = posted;
  conclude(server, &audit, compare(server, &audit));
  input_end_substitution();
  return true;
}

// The engine compares an input's runs with each other, so where draws may matter it keeps getting
// rewound ones. Otherwise a fork is the truth.
struct result audit_choose(struct server *server, struct result rewound,
                           const struct map_copy *rewound_map, struct result plain) {
  if (!workers_drawn(server) || plain.kind != RESULT_ENDED || crashes_is_one(server, plain))
    return plain;
  coverage_restore(&server->coverage, rewound_map);
  return rewound;
}

struct result audit_answer(struct server *server, struct result rewound) {
  static struct map_copy rewound_map, answer_map;
  struct audit audit = begin(server);
  fingerprint(server, rewound, &audit.rewound);
  coverage_save(&server->coverage, &rewound_map);
  struct result plain = stock_answer(server);
  if (plain.kind == RESULT_ENDED) {
    server->status->audited_rewound.nanoseconds += audit.start_ns - server->now_ns;
    server->status->audited_rewound.runs++;
    timing_add(&server->status->audited_plain, audit.start_ns);
  }
  crashes_vouch_for(server, plain, NULL);
  coverage_save(&server->coverage, &answer_map);
  bool has_drawn = workers_drawn(server);
  conclude(server, &audit, judge(server, &audit, plain));
  // A fork that is late on a busy machine is no reason to drop an input that has just finished.
  bool is_rewound_better =
      plain.kind == RESULT_TIMED_OUT ||
      (has_drawn && plain.kind == RESULT_ENDED && !crashes_is_one(server, plain));
  coverage_restore(&server->coverage, is_rewound_better ? &rewound_map : &answer_map);
  return is_rewound_better ? rewound : plain;
}
