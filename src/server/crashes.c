#include "server/crashes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "server/coverage.h"
#include "server/evidence.h"
#include "server/input.h"
#include "server/workers.h"

enum { LSAN_EXIT_CODE = 23, MSAN_EXIT_CODE = 86 };

static struct known_edges saved_by_engine, saved_by_us;

// The crash that the engine was given last.
static struct {
  bool is_valid, is_of_main_target, has_recipe;
  struct map_copy map;
  struct recipe recipe;
} answered;

// A crash that we save unless the engine does.
static struct {
  bool is_valid, has_recipe;
  int status;
  struct map_copy map;
  uint8_t *data;
  size_t bytes;
  struct recipe recipe;
} vouched;

bool crashes_is_one(const struct server *server, struct result result) {
  if (result.kind != RESULT_ENDED) return false;
  int code = WEXITSTATUS(result.status);
  return WIFSIGNALED(result.status) || code == control->setup.crash_exit_code ||
         (server->status->has_asan && (code == LSAN_EXIT_CODE || code == MSAN_EXIT_CODE));
}

// What we know to be saved is a part of what the engine knows, so its verdict can be foretold.
bool crashes_is_old_news(const struct server *server) {
  return !server->is_cmplog && !control->setup.explores_crashes &&
         known_edges_cover(&saved_by_engine, server->coverage.map, server->coverage.map_bytes);
}

static struct result keep_unconfirmed(struct server *server, struct result plain) {
  if (plain.kind == RESULT_LOST) return plain;
  evidence_keep_unconfirmed(server);
  server->status->crashes_unconfirmed++;
  return plain;
}

// Real threads may have met the crash by luck, so it is saved with the schedule that always does.
static void keep_schedule(struct server *server) {
  static struct map_copy plain_map;
  coverage_save(&server->coverage, &plain_map);
  workers_copy_recipe(server, &answered.recipe);
  answered.has_recipe =
      crashes_is_one(server, workers_try_fresh(server, &answered.recipe, TASK_TRY));
  coverage_restore(&server->coverage, &plain_map);
}

// A fresh run shares the worker's emulation, so it is asked only where draws can be the cause.
struct result crashes_confirm(struct server *server, struct result plain) {
  static struct map_copy plain_map;
  if (crashes_is_one(server, plain)) {
    server->status->crashes_confirmed++;
    if (workers_had_threads(server) && !control->setup.is_corpus_tool) keep_schedule(server);
    return plain;
  }
  if (plain.kind == RESULT_LOST || !workers_drawn(server)) return keep_unconfirmed(server, plain);
  coverage_save(&server->coverage, &plain_map);
  workers_copy_recipe(server, &answered.recipe);
  struct result fresh = workers_try_fresh(server, &answered.recipe, TASK_TRY);
  if (!crashes_is_one(server, fresh)) {
    coverage_restore(&server->coverage, &plain_map);
    return keep_unconfirmed(server, plain);
  }
  server->status->crashes_confirmed++;
  server->status->crashes_by_draws++;
  answered.has_recipe = true;
  crashes_vouch_for(server, fresh, &answered.recipe);
  // An unlucky start-up may crash every input that follows.
  if (answered.recipe.record.startup.kinds) workers_stop(server);
  return fresh;
}

struct result crashes_confirm_for_loop(struct server *server, struct result plain) {
  bool is_confirmed = crashes_is_one(server, plain);
  server->status->crashes_confirmed += is_confirmed;
  server->status->loop_crashes_lost += !is_confirmed;
  return is_confirmed ? plain : keep_unconfirmed(server, plain);
}

static void save_vouched(void) {
  const struct map_copy *map = &vouched.map;
  if (!vouched.is_valid) return;
  vouched.is_valid = false;
  if (known_edges_cover(&saved_by_engine, map->bytes, map->size) ||
      known_edges_cover(&saved_by_us, map->bytes, map->size))
    return;
  known_edges_add(&saved_by_us, map->bytes, map->size);
  evidence_save_crash(vouched.data, vouched.bytes, vouched.status,
                      vouched.has_recipe ? &vouched.recipe : NULL);
}

void crashes_vouch_for(struct server *server, struct result result, const struct recipe *recipe) {
  if (!crashes_is_one(server, result) || server->is_cmplog || control->setup.explores_crashes)
    return;
  save_vouched();
  free(vouched.data);
  vouched.data = malloc(input.bytes + 1);
  if (!vouched.data) return;
  memcpy(vouched.data, input.data, vouched.bytes = input.bytes);
  coverage_save(&server->coverage, &vouched.map);
  vouched.status = result.status;
  vouched.has_recipe = recipe != NULL;
  if (recipe) vouched.recipe = *recipe;
  vouched.is_valid = true;
}

void crashes_note_answer(const struct server *server) {
  answered.is_valid = true;
  answered.is_of_main_target = !server->is_cmplog;
  coverage_save(&server->coverage, &answered.map);
  if (control->setup.is_corpus_tool)
    known_edges_add(&saved_by_engine, answered.map.bytes, answered.map.size);
}

void crashes_note_new_file(const char *path) {
  static const char folder[] = "/crashes/";
  const char *slash = answered.is_valid ? strrchr(path, '/') : NULL;
  size_t length = sizeof folder - 1;
  if (!slash || (size_t)(slash + 1 - path) < length ||
      memcmp(slash + 1 - length, folder, length) != 0 || strcmp(slash + 1, "README.txt") == 0)
    return;
  answered.is_valid = false;
  if (answered.is_of_main_target)
    known_edges_add(&saved_by_engine, answered.map.bytes, answered.map.size);
  if (answered.has_recipe) evidence_keep_draws(slash + 1, &answered.recipe);
}

void crashes_settle(void) {
  answered.is_valid = answered.has_recipe = false;
  save_vouched();
}
