#include "server/answer.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/bytes.h"
#include "server/audit.h"
#include "server/coverage.h"
#include "server/crashes.h"
#include "server/input.h"
#include "server/loop.h"
#include "server/races.h"
#include "server/show.h"
#include "server/sockets.h"
#include "server/stock.h"
#include "server/workers.h"

enum { MOST_CALIBRATION_RUNS = 32 };

// Rewinding is not safe without its watchdog, and profiling would never end.
static bool has_lost_supervisor(uint64_t now) {
  static uint64_t next_look_ns;
  static bool is_lost;
  if (is_lost || now < next_look_ns || !control->setup.supervisor_pid) return is_lost;
  next_look_ns = now + 4 * CONTROL_TICK_MS * NS_PER_MS;
  is_lost = waitpid(control->setup.supervisor_pid, NULL, WNOHANG) != 0;
  if (is_lost)
    dprintf(STDOUT_FILENO,
            "[!] Profile: the supervisor has died, so the campaign goes on as in stock AFL++; "
            "resume it with -i - to rewind again\n");
  return is_lost;
}

// The engine takes any difference between the runs of one input for instability, and a harness's
// first iteration differs from its later ones. So a new mode waits until it is done with the input.
static enum control_mode commanded_mode(struct server *server) {
  server->repeats = input.is_repeat ? server->repeats + 1 : 0;
  if (server->repeats % MOST_CALIBRATION_RUNS == 0) server->mode = control->command.mode;
  return server->mode;
}

static enum control_mode current_mode(struct server *server) {
  enum control_mode mode = commanded_mode(server);
  if (server->status->attachment == CONTROL_REFUSED || has_lost_supervisor(server->now_ns))
    mode = CONTROL_STOCK_LOOP;
  // A corpus tool must give the engine's own maps, and a loop's iterations have edges of their own.
  if (control->setup.is_corpus_tool && server->status->is_persistent) mode = CONTROL_STOCK_LOOP;
  // CmpLog runs are too few to learn from.
  if (mode == CONTROL_PROFILING && server->is_cmplog) mode = CONTROL_STOCK_LOOP;
  return mode == CONTROL_STOCK_LOOP && !server->status->is_persistent ? CONTROL_FORK : mode;
}

static struct result answer_by_forking(struct server *server) {
  uint64_t start = now_ns();
  struct result result = stock_answer(server);
  if (result.kind != RESULT_BAILED) timing_add(&server->status->forked, start);
  return result;
}

static struct result count_as_rewound(struct server *server, struct result result) {
  server->status->runs_rewound++;
  return result;
}

// The engine drops an input that times out, so a fork has to agree, once for each kind of timeout.
static struct result settle_timeout(struct server *server, struct result rewound) {
  static struct known_edges confirmed[CONTROL_SERVERS];
  static struct map_copy map;
  struct known_edges *known = &confirmed[server->is_cmplog];
  if (known_edges_cover(known, server->coverage.map, server->coverage.map_bytes))
    return count_as_rewound(server, rewound);
  coverage_save(&server->coverage, &map);
  struct result plain = answer_by_forking(server);
  if (plain.kind == RESULT_TIMED_OUT) known_edges_add(known, map.bytes, map.size);
  if (plain.kind == RESULT_ENDED) races_note_own_timeout(server, &map);
  return plain;
}

// The crash came in time. A fork makes the waits that the run has skipped, so it gets as long as
// the engine would allow before it calls the input a hang.
static struct result settle_crash(struct server *server, struct result rewound) {
  if (crashes_is_old_news(server)) return count_as_rewound(server, rewound);
  uint64_t limit_ns = server->limit_ns;
  server->limit_ns = max_size(limit_ns, control->setup.hang_limit_ms * NS_PER_MS);
  struct result result = crashes_confirm(server, answer_by_forking(server));
  server->limit_ns = limit_ns;
  return result;
}

static struct result answer_by_rewinding(struct server *server) {
  if (control->setup.renews_workers && !input.is_repeat) workers_renew_if_due(server);
  bool is_audited = audit_is_due(server) && !audit_queue_entry(server);
  if (!workers_prepare(server)) return answer_by_forking(server);
  struct result rewound =
      workers_try(server, is_audited ? TASK_TRY : TASK_ANSWER, server->limit_ns);
  switch (rewound.kind) {
    case RESULT_LOST: return rewound;
    case RESULT_BAILED:
      return sockets_are_input() && workers_have_bailed(server) ? rewound
                                                                : answer_by_forking(server);
    case RESULT_TIMED_OUT: return settle_timeout(server, rewound);
    case RESULT_ENDED: break;
  }
  if (crashes_is_one(server, rewound)) return settle_crash(server, rewound);
  if (is_audited) return count_as_rewound(server, audit_answer(server, rewound));
  races_explore_if_due(server);
  return count_as_rewound(server, rewound);
}

static struct result run_trial(struct server *server) {
  if (!input.fits_a_worker || !workers_prepare(server)) return (struct result){RESULT_BAILED, 0};
  uint64_t start = now_ns();
  struct result trial = workers_try(server, TASK_TRIAL, stock_extra_limit_ns(server));
  if (trial.kind == RESULT_TIMED_OUT) return trial;
  server->status->trials_bailed += trial.kind != RESULT_ENDED || crashes_is_one(server, trial);
  timing_add(&server->status->trials, start);
  return trial;
}

// Only a close race between trials and forks is worth the time.
static void time_trials_again(struct server *server) {
  static uint64_t due_ns;
  const struct control_status *status = server->status;
  if (server->now_ns < due_ns || !input.fits_a_worker || !status->profiling.runs ||
      2 * status->trials.nanoseconds < status->profiling.nanoseconds)
    return;
  workers_time_warm_runs(server);
  due_ns = now_ns() + CONTROL_TICK_MS * NS_PER_MS;
}

static struct result answer_while_profiling(struct server *server) {
  static struct map_copy trial_map;
  (server->status->is_persistent ? loop_try_input : time_trials_again)(server);
  struct result trial = run_trial(server);
  coverage_save(&server->coverage, &trial_map);
  uint64_t start = now_ns();
  struct result plain = stock_answer(server);
  timing_add(&server->status->profiling, start);
  if (plain.kind == RESULT_TIMED_OUT) sockets_explain_timeout(server);
  if (trial.kind != RESULT_ENDED) return plain;
  if (crashes_is_one(server, trial)) return crashes_confirm(server, plain);
  return audit_choose(server, trial, &trial_map, plain);
}

// With a peer there is no other mode to measure, and a fresh run would cost a whole start-up.
static struct result answer_by_trial(struct server *server) {
  uint64_t start = now_ns();
  struct result result = {RESULT_BAILED, 0};
  if (input.fits_a_worker && workers_prepare(server))
    result = workers_try(server, TASK_TRIAL, server->limit_ns);
  if (crashes_is_one(server, result))
    result = crashes_confirm(server, stock_answer(server));
  else if (result.kind != RESULT_ENDED)
    result = stock_answer(server);
  timing_add(&server->status->profiling, start);
  return result;
}

// The engine saves a hang once it has timed out again under a longer limit.
static bool is_retry_of_hang(const struct server *server, struct result before, uint64_t limit_ns) {
  return before.kind == RESULT_TIMED_OUT && input.is_repeat && limit_ns > server->limit_ns;
}

static struct result choose_answer(struct server *server, bool needs_fork) {
  if (sockets_are_input()) sockets_require_meeting(server);
  if (control->setup.shows_fresh_runs) return show_fresh_run(server);
  enum control_mode mode = current_mode(server);
  if (mode == CONTROL_FORK || mode == CONTROL_STOCK_LOOP) workers_stop(server);
  if (mode == CONTROL_STOCK_LOOP) return loop_answer(server);
  if (mode == CONTROL_PROFILING && sockets_are_input()) return answer_by_trial(server);
  if (mode == CONTROL_PROFILING) return answer_while_profiling(server);
  if (mode == CONTROL_REWIND && !needs_fork) return answer_by_rewinding(server);
  return answer_by_forking(server);
}

struct result answer_request(struct server *server, uint64_t limit_ns) {
  static struct result latest;
  crashes_settle();
  input_accept();
  bool needs_fork = !input.fits_a_worker || is_retry_of_hang(server, latest, limit_ns);
  server->limit_ns = limit_ns;
  server->now_ns = now_ns();
  server->coverage.is_clear = true;
  latest = choose_answer(server, needs_fork);
  if (latest.kind == RESULT_BAILED) latest = sockets_set_aside(server);
  if (crashes_is_one(server, latest)) crashes_note_answer(server);
  return latest;
}
