#include "server/loop.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "server/coverage.h"
#include "server/crashes.h"
#include "server/input.h"
#include "server/stock.h"
#include "server/workers.h"

// A trial costs a fork, so there is one in each tick, and it measures many iterations.
enum { ITERATIONS_PER_TRIAL = 12 };

static bool has_stopped(struct result result) {
  return result.kind == RESULT_ENDED && WIFSTOPPED(result.status);
}

struct result loop_answer(struct server *server) {
  if (control->setup.is_corpus_tool) return stock_answer_in_loop(server);
  bool has_history = server->stock.stopped_child;
  struct result result = stock_answer_in_loop(server);
  // The edges of a harness's lazy set-up would make every first iteration look unstable. So the map
  // comes from a second one, unless that ends the loop.
  if (!has_history && has_stopped(result)) {
    static struct map_copy first_map;
    coverage_save(&server->coverage, &first_map);
    if (!has_stopped(stock_try_in_loop(server, stock_limit_ns(server))))
      coverage_restore(&server->coverage, &first_map);
  }
  timing_add(&server->status->forked, server->now_ns);
  if (!has_history || !crashes_is_one(server, result) || crashes_is_old_news(server)) return result;
  return crashes_confirm_for_loop(server, stock_answer(server));
}

// Returns false unless this was an ordinary iteration. The last one goes on to exit.
static bool iterate(struct server *server, uint64_t *fingerprint) {
  uint64_t start = now_ns();
  if (!has_stopped(stock_try_in_loop(server, stock_extra_limit_ns(server)))) return false;
  timing_add(&server->status->loop_trials, start);
  *fingerprint = coverage_fingerprint(&server->coverage, 0);
  return true;
}

static bool repeats_itself(struct server *server, uint64_t *first) {
  uint64_t later;
  if (!iterate(server, first)) return true;
  for (int i = 1; i < ITERATIONS_PER_TRIAL && iterate(server, &later); i++)
    if (later != *first) return false;
  return true;
}

// Runs the input of the trial before around the current one, in the same process.
static bool leaves_others_alone(struct server *server, const uint8_t *other, size_t bytes) {
  uint64_t before, after, own;
  input_substitute(other, bytes);
  bool is_known = true;
  for (int i = 0; i < 2 && is_known; i++) is_known = iterate(server, &before);
  input_end_substitution();
  if (!is_known || !repeats_itself(server, &own)) return !is_known;
  input_substitute(other, bytes);
  is_known = server->stock.stopped_child && iterate(server, &after);
  input_end_substitution();
  return !is_known || after == before;
}

static void try_loop(struct server *server, const uint8_t *other, size_t bytes) {
  // The first iteration does the harness's lazy set-up.
  input_substitute(other, bytes);
  bool has_loop = has_stopped(stock_try_in_loop(server, stock_limit_ns(server)));
  input_end_substitution();
  if (has_loop && !leaves_others_alone(server, other, bytes)) server->status->loop_mismatches++;
  stock_end_loop(server);
}

void loop_try_input(struct server *server) {
  static uint64_t due_ns;
  static uint8_t *other;
  static size_t other_bytes;
  if (server->now_ns < due_ns || !input.fits_a_worker) return;
  if (other) {
    try_loop(server, other, other_bytes);
    workers_time_warm_runs(server);
  }
  free(other);
  other = malloc(input.bytes + 1);
  if (other) memcpy(other, input.data, other_bytes = input.bytes);
  if (server->status->profiling.runs) due_ns = now_ns() + CONTROL_TICK_MS * NS_PER_MS;
}
