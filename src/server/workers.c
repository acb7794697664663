#include "server/workers.h"

#include <errno.h>
#include <linux/futex.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/bytes.h"
#include "server/coverage.h"
#include "server/crashes.h"
#include "server/input.h"
#include "server/stock.h"

#define TICK_NS (CONTROL_TICK_MS * NS_PER_MS)
// For what is off the engine's clock, before the worker counts as stuck.
#define PATIENCE_NS (20 * NS_PER_SECOND)
#define STOP_GRACE_NS (100 * NS_PER_MS)
#define SHORTEST_LIFE_NS (100 * NS_PER_MS)

// A worker lives this many times as long as it took to start. rdrand leaves no trace, so even one
// that seems to have drawn nothing is replaced in the end.
enum { LIFE_FACTOR = 50, QUIET_LIFE_FACTOR = 1000 };
enum { MOST_FAILURES = 3, MOST_WARM_RUNS = 12 };

enum news { NEWS_REPORT, NEWS_DEATH, NEWS_NONE };

static struct link *link_of(const struct server *server, enum link_role role) {
  return &server->shared->links[role];
}

static struct link_slot *slot_of(const struct server *server, enum link_role role) {
  return &server->shared->launch.slots[role];
}

static uint64_t new_seed(void) {
  static uint64_t state;
  if (!state && getrandom(&state, sizeof state, 0) != sizeof state) state = now_ns();
  state += 0x9e3779b97f4a7c15UL;
  return bytes_hash(&state, sizeof state);
}

void workers_refuse(struct server *server, enum reason_code reason, const char *phrase) {
  struct control_status *status = server->status;
  status->refusal_code = reason < REASON_CODE_COUNT ? reason : WHY_START_UP;
  snprintf(status->refusal, sizeof status->refusal, "%.*s", LINK_REASON_BYTES - 1, phrase);
  status->attachment = CONTROL_REFUSED;
}

void workers_end_origin(struct server *server) {
  int origin = server->workers.origin_pid;
  if (!origin) return;
  server->workers.origin_pid = 0;
  kill(-origin, SIGKILL);
  kill(origin, SIGKILL);
  while (waitpid(origin, NULL, 0) < 0 && errno == EINTR) continue;
}

// Nothing rings when the origin dies, so every wait that runs out asks this.
static bool is_origin_alive(struct server *server) {
  int origin = server->workers.origin_pid;
  if (origin && waitpid(origin, NULL, WNOHANG) == 0) return true;
  server->workers.origin_pid = 0;
  if (!server->is_gone) workers_refuse(server, WHY_SYSTEM, "the origin of the workers was killed");
  return false;
}

// Returns false once the deadline has passed.
static bool await_bell(struct link *link, uint32_t seen, uint64_t deadline_ns) {
  struct timespec until = {(time_t)(deadline_ns / NS_PER_SECOND),
                           (long)(deadline_ns % NS_PER_SECOND)};
  link->server_sleeps = true;
  long result = syscall(SYS_futex, &link->bell, FUTEX_WAIT_BITSET, seen, &until, NULL,
                        FUTEX_BITSET_MATCH_ANY);
  atomic_store_explicit(&link->server_sleeps, false, memory_order_relaxed);
  return result == 0 || errno != ETIMEDOUT;
}

static enum news await_news(struct server *server, enum link_role role, uint64_t deadline_ns) {
  struct link *link = link_of(server, role);
  const struct link_slot *slot = slot_of(server, role);
  for (bool is_in_time = true;;) {
    uint32_t bell = link->bell;
    if (link->reported == server->workers.orders[role]) return NEWS_REPORT;
    if (slot->ended == slot->wanted || server->is_gone) return NEWS_DEATH;
    if (!is_in_time) return is_origin_alive(server) ? NEWS_NONE : NEWS_DEATH;
    errno = 0;
    is_in_time = await_bell(link, bell, deadline_ns);
    if (errno == EINTR) stock_follow_signal(server);
  }
}

// In steps, so that a dead origin is noticed.
static enum news await_patiently(struct server *server, enum link_role role, uint64_t patience_ns) {
  enum news news = NEWS_NONE;
  for (uint64_t end = now_ns() + patience_ns; news == NEWS_NONE && now_ns() < end;)
    news = await_news(server, role, now_ns() + 10 * TICK_NS);
  return news;
}

static void ask_origin(struct server *server, enum link_role role, enum link_start start) {
  struct link_slot *slot = slot_of(server, role);
  slot->start = start;
  slot->wanted++;
  if (server->workers.origin_pid) kill(server->workers.origin_pid, LINK_ORIGIN_SIGNAL);
}

// Afterwards nothing of the old process can write to the link or the map.
static void empty_slot(struct server *server, enum link_role role) {
  struct link *link = link_of(server, role);
  const struct link_slot *slot = slot_of(server, role);
  if (slot->ended == slot->wanted) return;
  ask_origin(server, role, START_NONE);
  for (uint32_t bell; bell = link->bell, slot->ended != slot->wanted && !server->is_gone;)
    if (!await_bell(link, bell, now_ns() + TICK_NS) && !is_origin_alive(server)) return;
}

void workers_stop(struct server *server) {
  server->workers.is_ready = false;
  empty_slot(server, ROLE_WORKER);
}

static uint64_t set_up_ns(const struct server *server) {
  const struct link_launch *launch = &server->shared->launch;
  return max_size(launch->set_up_ended_ns, launch->set_up_began_ns) - launch->set_up_began_ns;
}

// A plain fork has shown how long set-up takes, and start-up has to fit the engine's limit.
static uint64_t start_patience_ns(const struct server *server) {
  return 4 *
         (set_up_ns(server) + max_size(server->limit_ns, control->setup.hang_limit_ms * NS_PER_MS));
}

// Like a stock server's children, all workers share what set-up has drawn from its seed.
static bool start_process(struct server *server, enum link_role role, enum link_start start,
                          const struct recipe *recipe) {
  struct workers *workers = &server->workers;
  struct link *link = link_of(server, role);
  empty_slot(server, role);
  memset(link, 0, sizeof *link);
  if (!workers->set_up_seed) workers->set_up_seed = new_seed();
  link->record.set_up.seed = workers->set_up_seed;
  link->record.startup.seed = new_seed();
  if (recipe) link->record = recipe->record;
  link->replays = recipe != NULL;
  link->order = workers->orders[role] = 1;
  slot_of(server, role)->uses_vfs = recipe ? recipe->uses_vfs : workers->uses_vfs;
  input_refresh();
  server->coverage.is_clear = false;
  ask_origin(server, role, start);
  return await_patiently(server, role, start_patience_ns(server)) == NEWS_REPORT &&
         link->outcome == OUTCOME_FINISHED;
}

// CmpLog's records of start-up would be lost. A harness has none from its second iteration on.
static enum link_start best_start(const struct server *server) {
  if (server->is_cmplog && !server->shared->launch.is_persistent) return START_AFTER_FORK;
  return control->setup.snapshots_early ? START_AT_DRAW : START_AT_INPUT;
}

// A start can fail by chance: through its draws, a busy machine, or a stranger's signal.
static void follow_failure(struct server *server) {
  struct workers *workers = &server->workers;
  const struct link *link = link_of(server, ROLE_WORKER);
  bool has_refused = link->reported == workers->orders[ROLE_WORKER];
  bool is_sure = has_refused && !workers->has_ever_started;
  workers_stop(server);
  if (++workers->failures < MOST_FAILURES && !is_sure) return;
  workers->failures = 0;
  // Start-up may have made the obstacle itself.
  if (link->has_passed_fork && workers->start != START_AFTER_FORK)
    workers->start = START_AFTER_FORK;
  else if (has_refused)
    workers_refuse(server, link->refusal_code, link->refusal);
  else if (workers->origin_pid)
    workers_refuse(server, WHY_START_UP, "the program does not get as far as a snapshot");
}

static void start_worker(struct server *server) {
  struct workers *workers = &server->workers;
  uint64_t began_ns = now_ns();
  if (workers->start == START_NONE) workers->start = best_start(server);
  server->status->workers_started++;
  workers->is_ready = start_process(server, ROLE_WORKER, workers->start, NULL);
  if (!workers->is_ready) {
    follow_failure(server);
    return;
  }
  if (control->command.mode == CONTROL_REWIND) timing_add(&server->status->worker_starts, began_ns);
  workers->has_ever_started = true;
  workers->failures = 0;
  workers->started_ns = workers->revalidated_ns = now_ns();
  workers->start_cost_ns = workers->started_ns - began_ns;
  server->stock.has_run = false;
  server->status->startup_ns =
      min_size(link_of(server, ROLE_WORKER)->startup_ns, start_patience_ns(server));
}

static void follow_command(struct server *server) {
  struct workers *workers = &server->workers;
  uint32_t generation = control->command.generation;
  bool uses_vfs = control->command.use_vfs;
  if (generation == workers->generation && uses_vfs == workers->uses_vfs) return;
  workers_stop(server);
  workers->generation = generation;
  workers->uses_vfs = uses_vfs;
  server->shared->observations.snapshot_cause = SNAPSHOT_NONE;
  server->shared->observations.file_count = 0;
  server->shared->observations.changed_page_count = 0;
}

bool workers_prepare(struct server *server) {
  const struct link_slot *slot = slot_of(server, ROLE_WORKER);
  follow_command(server);
  if (slot->ended == slot->wanted) server->workers.is_ready = false;
  while (!server->workers.is_ready && server->status->attachment != CONTROL_REFUSED &&
         !server->is_gone)
    start_worker(server);
  return server->workers.is_ready;
}

static bool is_on_one_core(void) {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 && CPU_COUNT(&cores) == 1;
}

static void give_order(struct server *server, enum link_role role, enum link_task task,
                       uint64_t limit_ns, uint64_t began_ns) {
  struct link *link = link_of(server, role);
  link->task = task;
  link->input_bytes = input.bytes;
  link->limit_ns = limit_ns;
  if (!link->replays || role == ROLE_WORKER) link->record.run.seed = new_seed();
  atomic_store_explicit(&link->began_ns, began_ns, memory_order_relaxed);
  atomic_store_explicit(&link->stage, STAGE_RUNNING, memory_order_relaxed);
  bool yields =
      task == TASK_ANSWER && pacing_choose(&server->workers.pacing, began_ns, is_on_one_core);
  link->yields = yields;
  uint32_t order = ++server->workers.orders[role];
  link->order = order;
  if (link->worker_sleeps) syscall(SYS_futex, &link->order, FUTEX_WAKE, 1);
  for (int i = 0; yields && i < LINK_MOST_YIELDS && link->reported != order; i++) sched_yield();
}

// Returns NEWS_NONE once the run itself has had `limit_ns`.
static enum news await_run(struct server *server, enum link_role role, uint64_t limit_ns,
                           uint64_t began_ns) {
  const struct link *link = link_of(server, role);
  uint64_t deadline_ns = began_ns + limit_ns, last_ns = deadline_ns + PATIENCE_NS;
  for (;;) {
    enum news news = await_news(server, role, deadline_ns);
    if (news != NEWS_NONE) return news;
    uint64_t now = now_ns();
    deadline_ns = link->stage == STAGE_RUNNING ? link->began_ns + limit_ns
                                               : now + min_size(limit_ns, TICK_NS);
    if (deadline_ns <= now || deadline_ns > last_ns) return NEWS_NONE;
  }
}

// Stopping costs less than a new worker.
static enum news stop_run(struct server *server, enum link_role role) {
  kill(slot_of(server, role)->pid, LINK_STOP_SIGNAL);
  enum news news = await_news(server, role, now_ns() + STOP_GRACE_NS);
  bool is_rewinding = news == NEWS_NONE && link_of(server, role)->stage == STAGE_REWINDING;
  return is_rewinding ? await_patiently(server, role, PATIENCE_NS) : news;
}

// A signal is the target's crash. An exit is the runtime giving up.
static struct result judge_death(const struct server *server, enum link_role role) {
  const struct link_slot *slot = slot_of(server, role);
  if (server->is_gone) return (struct result){RESULT_LOST, 0};
  bool has_crashed =
      slot->ended == slot->wanted && WIFSIGNALED(slot->status) && WTERMSIG(slot->status) != SIGKILL;
  return (struct result){has_crashed ? RESULT_ENDED : RESULT_BAILED, slot->status};
}

static struct result judge_report(const struct link *link) {
  if (link->outcome == OUTCOME_TIMED_OUT) return (struct result){RESULT_TIMED_OUT, SIGKILL};
  return (struct result){link->outcome == OUTCOME_FINISHED ? RESULT_ENDED : RESULT_BAILED,
                         link->status};
}

// Empties the slot if its process cannot go on.
static struct result run(struct server *server, enum link_role role, enum link_task task,
                         uint64_t limit_ns) {
  const struct link *link = link_of(server, role);
  // Only the first try of a request finds the map clear, and the time of the request still good.
  uint64_t began_ns = server->coverage.is_clear ? server->now_ns : now_ns();
  if (slot_of(server, role)->uses_vfs)
    input_refresh();
  else if (!input_make_real())
    return (struct result){RESULT_BAILED, 0};
  coverage_begin_try(&server->coverage);
  give_order(server, role, task, limit_ns, began_ns);
  enum news news = await_run(server, role, limit_ns, began_ns);
  if (news == NEWS_NONE) news = stop_run(server, role);
  struct result result = news == NEWS_REPORT  ? judge_report(link)
                         : news == NEWS_DEATH ? judge_death(server, role)
                                              : (struct result){RESULT_TIMED_OUT, SIGKILL};
  if (news != NEWS_REPORT || link->is_spent) empty_slot(server, role);
  return result;
}

static void note_changed_file(struct server *server, struct link *link) {
  if (!link->changed_file[0]) return;
  snprintf(server->status->changed_file, CONTROL_NAME_BYTES, "%.*s", LINK_NAME_BYTES - 1,
           link->changed_file);
  server->status->files_changed++;
  link->changed_file[0] = '\0';
}

static struct result try_once(struct server *server, enum link_task task, uint64_t limit_ns) {
  struct workers *workers = &server->workers;
  struct link *link = link_of(server, ROLE_WORKER);
  link->must_revalidate =
      server->stock.has_run || server->now_ns >= workers->revalidated_ns + TICK_NS;
  if (link->must_revalidate) workers->revalidated_ns = server->now_ns;
  server->stock.has_run = false;
  struct result result = run(server, ROLE_WORKER, task, limit_ns);
  note_changed_file(server, link);
  return result;
}

struct result workers_try(struct server *server, enum link_task task, uint64_t limit_ns) {
  struct result result = try_once(server, task, limit_ns);
  bool was_stale =
      result.kind == RESULT_BAILED && link_of(server, ROLE_WORKER)->outcome == OUTCOME_STALE;
  return was_stale && workers_prepare(server) ? try_once(server, task, limit_ns) : result;
}

bool workers_have_bailed(const struct server *server) {
  const struct link *link = link_of(server, ROLE_WORKER);
  return link->reported == server->workers.orders[ROLE_WORKER] && link->outcome == OUTCOME_BAILED;
}

void workers_time_warm_runs(struct server *server) {
  uint64_t end_ns = now_ns() + TICK_NS / 4;
  for (int i = 0; i < MOST_WARM_RUNS; i++) {
    uint64_t start = now_ns();
    if (!workers_prepare(server) ||
        workers_try(server, TASK_TRY, stock_extra_limit_ns(server)).kind != RESULT_ENDED)
      return;
    if (i == 0) continue;
    timing_add(&server->status->warm_trials, start);
    if (start > end_ns) return;
  }
}

void workers_copy_recipe(const struct server *server, struct recipe *recipe) {
  recipe->start = server->workers.start;
  recipe->uses_vfs = server->workers.uses_vfs;
  recipe->record = link_of(server, ROLE_WORKER)->record;
}

uint32_t workers_drawn(const struct server *server) {
  const struct link_record *record = &link_of(server, ROLE_WORKER)->record;
  return record->set_up.kinds | record->startup.kinds | record->run.kinds;
}

struct result workers_try_fresh(struct server *server, const struct recipe *recipe,
                                enum link_task task) {
  struct result result = {RESULT_BAILED, 0};
  follow_command(server);
  enum link_start start = recipe ? recipe->start : server->workers.start;
  if (start_process(server, ROLE_FRESH, start == START_NONE ? best_start(server) : start, recipe))
    result = run(server, ROLE_FRESH, task, server->limit_ns);
  empty_slot(server, ROLE_FRESH);
  return server->is_gone ? (struct result){RESULT_LOST, 0} : result;
}

bool workers_had_threads(const struct server *server) {
  return link_of(server, ROLE_WORKER)->record.run.kinds & DRAW_SCHEDULE;
}

struct result workers_try_schedule(struct server *server, struct recipe *recipe) {
  struct link_record *record = &link_of(server, ROLE_WORKER)->record;
  record->schedule = new_seed() | 1;
  struct result result = try_once(server, TASK_TRY, server->limit_ns);
  if (result.kind == RESULT_TIMED_OUT || crashes_is_one(server, result))
    workers_copy_recipe(server, recipe);
  record->schedule = 0;
  return result;
}

bool workers_has_deadlocked(const struct server *server, enum link_role role) {
  const struct link *link = link_of(server, role);
  return link->reported == server->workers.orders[role] && link->outcome == OUTCOME_TIMED_OUT &&
         link->has_deadlocked;
}

// It has a set-up of its own to get through.
struct result workers_try_plain(struct server *server, uint64_t limit_ns, int kill_signal) {
  const struct link_slot *slot = slot_of(server, ROLE_PLAIN);
  struct result result = {RESULT_ENDED, 0};
  server->workers.orders[ROLE_PLAIN] = link_of(server, ROLE_PLAIN)->reported + 1;
  ask_origin(server, ROLE_PLAIN, START_AFTER_FORK);
  if (await_news(server, ROLE_PLAIN, now_ns() + limit_ns + 2 * set_up_ns(server)) == NEWS_NONE) {
    result.kind = RESULT_TIMED_OUT;
    if (slot->started == slot->wanted && slot->pid > 0) kill(slot->pid, kill_signal);
    await_news(server, ROLE_PLAIN, now_ns() + STOP_GRACE_NS);
  }
  empty_slot(server, ROLE_PLAIN);
  result.status = result.kind == RESULT_TIMED_OUT ? kill_signal : slot->status;
  return server->is_gone ? (struct result){RESULT_LOST, 0} : result;
}

void workers_renew_if_due(struct server *server) {
  const struct workers *workers = &server->workers;
  const struct link_record *record = &link_of(server, ROLE_WORKER)->record;
  if (!workers->is_ready || server->now_ns < workers->started_ns + SHORTEST_LIFE_NS) return;
  // Start-up's threads take the same turns in every worker.
  bool is_frozen = record->startup.kinds & ~DRAW_SCHEDULE || record->run.kinds & DRAW_PID;
  uint64_t life_ns = workers->start_cost_ns * (is_frozen ? LIFE_FACTOR : QUIET_LIFE_FACTOR);
  if (server->now_ns >= workers->started_ns + life_ns) workers_stop(server);
}
