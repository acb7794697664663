#include "rewind/server/orders.h"

#include <linux/futex.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#include "base/syscall.h"
#include "base/text.h"
#include "rewind/campaign.h"
#include "rewind/engine.h"
#include "rewind/input.h"
#include "rewind/os.h"
#include "rewind/patches.h"
#include "rewind/server/children.h"
#include "rewind/server/plain.h"
#include "rewind/server/sentinel.h"
#include "rewind/stack.h"
#include "rewind/worker/worker.h"
#include "rewind/zone.h"

#define TICK_NS (CONTROL_TICK_MS * NS_PER_MS)
// How long a worker gets to finish by itself once the sentinel is dead.
#define GRACE_NS (2 * NS_PER_MS)

static struct link *shared;
static struct child worker;
static uint32_t order;
static enum start best_start;
static uint32_t generation;
static bool uses_vfs;
static uint64_t revalidated_ns;

static void give(enum task task) {
  shared->task = task;
  shared->sentinel_pid = sentinel_pid();
  shared->recall = false;
  shared->request = 0;
  shared->reported = order;
  shared->order = ++order;
  raw_syscall(SYS_futex, &shared->order, FUTEX_WAKE, 1);
}

static bool has_reported(void) { return shared->reported == order; }

// Only a worker that has left the gate can stop as a persistent harness does.
static bool is_running(void) {
  enum child_state state = child_state(&worker);
  return state == CHILD_RUNNING ||
         (state == CHILD_STOPPED && !(shared->has_left_gate && engine.is_persistent));
}

static bool await_report(uint64_t deadline_ns) {
  while (!has_reported() && is_running() && children_sleep(deadline_ns)) continue;
  return has_reported();
}

void orders_stop_worker(void) { child_kill(&worker); }

static struct report take_report(void) {
  struct report report = {shared->outcome, shared->status};
  if (shared->is_spent) orders_stop_worker();
  return report;
}

// The worker ended in a run. A signal is the target's crash; an exit is the runtime giving up.
static struct report report_death(void) {
  bool has_stopped = child_state(&worker) == CHILD_STOPPED;
  int status = child_kill(&worker);
  if (shared->has_left_gate) return (struct report){OUTCOME_RELEASED, has_stopped ? 0 : status};
  return (struct report){WIFSIGNALED(status) ? OUTCOME_FINISHED : OUTCOME_BAILED, status};
}

static struct report await_task(enum task task, uint64_t deadline_ns) {
  give(task);
  if (await_report(deadline_ns)) return take_report();
  if (!is_running()) return report_death();
  orders_stop_worker();
  return (struct report){OUTCOME_TIMED_OUT, 0};
}

struct report orders_try(enum task task, uint64_t deadline_ns) {
  engine_clear_coverage();
  return await_task(task, deadline_ns);
}

static struct report start_worker_at(enum start start) {
  bytes_fill(shared, 0, sizeof *shared);
  order = 0;
  engine_clear_coverage();
  if (start == START_IN_LOOP) input_make_real();
  zone_share_with_child(true);
  if (child_fork(&worker)) {
    worker_begin(shared, start, uses_vfs);
    stack_leave();
  }
  zone_share_with_child(false);
  children_remember(&worker);
  campaign.status->workers_started++;
  return await_task(TASK_START, plain_engine_deadline() + NS_PER_SECOND);
}

static bool suits(enum start start) {
  if (start == START_IN_LOOP) return engine.is_persistent;
  // Each of these can differ between runs without a system call. CmpLog's records of the start-up
  // code would be lost.
  bool is_unseen = input.route == INPUT_IN_MEMORY || engine.target_shares_memory;
  return start == START_AFTER_FORK || !(is_unseen || campaign.is_cmplog);
}

static void start_worker(void) {
  patches_prepare();
  for (; best_start <= START_AFTER_FORK; best_start++) {
    if (!suits(best_start)) continue;
    struct report report = start_worker_at(best_start);
    if (has_reported() && report.outcome == OUTCOME_FINISHED) return;
    orders_stop_worker();
    // Start-up may have made the obstacle itself. But a harness has nothing to gain from a snapshot
    // before its set-up.
    if (has_reported() && best_start != START_AT_INPUT) {
      campaign_refuse(shared->refusal);
      return;
    }
    bool was_killed = WIFSIGNALED(report.status) && WTERMSIG(report.status) == SIGKILL;
    if (was_killed) return;
  }
  campaign_refuse("the program does not get as far as a snapshot");
}

static void revalidate(void) {
  bool is_due = plain_has_run() || os_now_ns() - revalidated_ns >= TICK_NS / 2;
  if (!worker.pid || !uses_vfs || !is_due) return;
  shared->changed_file[0] = '\0';
  if (await_task(TASK_REVALIDATE, plain_engine_deadline()).outcome != OUTCOME_FINISHED)
    orders_stop_worker();
  revalidated_ns = os_now_ns();
  if (!shared->changed_file[0]) return;
  text_format(campaign.status->changed_file, CONTROL_NAME_BYTES, "%.*s", CONTROL_NAME_BYTES,
              shared->changed_file);
  campaign.status->files_changed++;
}

static void follow_command(void) {
  const struct control_command *command = &campaign.control->command;
  uint32_t wanted_generation = command->generation;
  bool wants_vfs = command->use_vfs;
  if (wanted_generation == generation && wants_vfs == uses_vfs) return;
  orders_stop_worker();
  generation = wanted_generation;
  uses_vfs = wants_vfs;
  campaign.observations->file_count = 0;
  campaign.observations->changed_page_count = 0;
}

bool orders_prepare_worker(void) {
  if (!shared) shared = zone_map_shared(sizeof *shared);
  if (!shared) campaign_refuse("the -m limit leaves no room for a worker");
  if (campaign_is_refused()) return false;
  follow_command();
  revalidate();
  if (!worker.pid) start_worker();
  engine_clear_coverage();
  return worker.pid != 0;
}

static int unread_bytes(int fd) {
  int bytes = 0;
  raw_syscall(SYS_ioctl, fd, FIONREAD, &bytes);
  return bytes;
}

// For a worker that died with LINK_NO_REQUEST set: did its last write, a status and a pid word,
// happen? If so the pid word stays in the pipe until a new request is in the other. If not, the
// engine empties the pipe and asks nothing.
static bool had_answered(void) {
  for (;;) {
    bool is_drained = unread_bytes(ENGINE_ANSWER_FD) == 0;
    if (unread_bytes(ENGINE_REQUEST_FD) > 0) return true;
    if (is_drained) return false;
    children_sleep(os_now_ns() + NS_PER_MS);
  }
}

// The worker is gone without a report. `if_running` applies if it was in the middle of a run.
static struct report recover(struct report if_running) {
  uint32_t request = shared->request;
  if (request == LINK_NO_REQUEST) {
    if (!had_answered()) return if_running;
    request = engine_receive();
  } else if (request != 1) {
    return if_running;
  }
  // A request after a timeout never runs in the worker, and its pid word is the dead sentinel's.
  if (request) sentinel_condemn();
  return (struct report){OUTCOME_UNSTARTED, 0};
}

static struct report take_served_report(void) {
  struct report report = take_report();
  if (report.outcome == OUTCOME_UNSTARTED) sentinel_condemn();
  return report;
}

struct report orders_serve(void) {
  give(TASK_SERVE);
  uint64_t recall_ns = os_now_ns() + TICK_NS;
  while (!has_reported() && is_running() && sentinel_is_alive()) {
    if (children_sleep(recall_ns)) continue;
    shared->recall = true;
    recall_ns = os_now_ns() + 10 * TICK_NS;
  }
  shared->recall = true;
  if (await_report(os_now_ns() + GRACE_NS)) return take_served_report();
  if (!is_running()) return recover(report_death());
  orders_stop_worker();
  return recover((struct report){OUTCOME_TIMED_OUT, 0});
}
