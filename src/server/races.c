#include "server/races.h"

#include "server/coverage.h"
#include "server/crashes.h"
#include "server/evidence.h"
#include "server/workers.h"

// Each nanosecond of extra runs is paid for with this many without.
enum { REST_FACTOR = 20 };

static struct known_edges crashes, deadlocks;

static bool is_news(const struct known_edges *known, const struct coverage *coverage) {
  return !known_edges_cover(known, coverage->map, coverage->map_bytes);
}

static void note(struct known_edges *known, const struct coverage *coverage) {
  known_edges_add(known, coverage->map, coverage->map_bytes);
}

// Only a fresh run has the same order of threads, so no plain run is asked.
static void confirm_crash(struct server *server, const struct recipe *recipe) {
  if (crashes_is_old_news(server) || !is_news(&crashes, &server->coverage)) return;
  struct result fresh = workers_try_fresh(server, recipe, TASK_TRY);
  if (!crashes_is_one(server, fresh)) return;
  note(&crashes, &server->coverage);
  server->status->crashes_confirmed++;
  server->status->crashes_by_draws++;
  crashes_vouch_for(server, fresh, recipe);
}

static void confirm_deadlock(struct server *server, const struct recipe *recipe) {
  if (server->is_cmplog || !workers_has_deadlocked(server, ROLE_WORKER) ||
      !(recipe->record.run.kinds & DRAW_SCHEDULE) || !is_news(&deadlocks, &server->coverage))
    return;
  workers_try_fresh(server, recipe, TASK_TRY);
  if (!workers_has_deadlocked(server, ROLE_FRESH)) return;
  note(&deadlocks, &server->coverage);
  evidence_save_hang(recipe);
}

void races_note_own_timeout(struct server *server, const struct map_copy *rewound_map) {
  static struct map_copy answer_map;
  static struct recipe recipe;
  if (!workers_had_threads(server)) return;
  coverage_save(&server->coverage, &answer_map);
  coverage_restore(&server->coverage, rewound_map);
  workers_copy_recipe(server, &recipe);
  confirm_deadlock(server, &recipe);
  coverage_restore(&server->coverage, &answer_map);
}

void races_explore_if_due(struct server *server) {
  static uint64_t due_ns;
  static struct map_copy answer_map;
  static struct recipe recipe;
  if (server->now_ns < due_ns || !workers_had_threads(server) || server->is_cmplog ||
      !control->setup.output_path[0] || control->setup.explores_crashes)
    return;
  uint64_t start_ns = now_ns();
  coverage_save(&server->coverage, &answer_map);
  struct result result = {RESULT_BAILED, 0};
  if (workers_prepare(server)) result = workers_try_schedule(server, &recipe);
  if (crashes_is_one(server, result)) confirm_crash(server, &recipe);
  if (result.kind == RESULT_TIMED_OUT) confirm_deadlock(server, &recipe);
  coverage_restore(&server->coverage, &answer_map);
  server->status->other_schedules++;
  due_ns = start_ns + REST_FACTOR * (now_ns() - start_ns);
}
