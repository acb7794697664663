#include "rewind/server/server.h"

#include "rewind/campaign.h"
#include "rewind/engine.h"
#include "rewind/input.h"
#include "rewind/modules.h"
#include "rewind/os.h"
#include "rewind/server/audit.h"
#include "rewind/server/children.h"
#include "rewind/server/crashes.h"
#include "rewind/server/loop.h"
#include "rewind/server/orders.h"
#include "rewind/server/plain.h"
#include "rewind/server/sentinel.h"
#include "rewind/stack.h"
#include "rewind/stock.h"

static pid_t (*fork_function)(void);
static bool input_is_in_memory;

static void begin(void) {
  children_begin(fork_function);
  const char *engine_problem = engine_connect();
  const char *input_problem = input_connect(input_is_in_memory);
  modules_publish();
  campaign.status->is_persistent = engine.is_persistent;
  campaign.status->has_asan = __asan_init != NULL;
  if (engine_problem || input_problem) {
    campaign_refuse(engine_problem ? engine_problem : input_problem);
  } else if (os_has_threads()) {
    campaign_refuse("the program starts threads before the fork server");
  } else {
    campaign.status->attachment = CONTROL_SERVING;
  }
}

static enum control_mode current_mode(void) {
  enum control_mode mode = campaign.control->command.mode;
  if (campaign_is_refused()) mode = CONTROL_STOCK_LOOP;
  // CmpLog runs are too few to learn from.
  if (mode == CONTROL_PROFILING && campaign.is_cmplog) mode = CONTROL_FORK;
  return mode == CONTROL_STOCK_LOOP && !engine.is_persistent ? CONTROL_FORK : mode;
}

// The engine may time out this run at any moment from the pid word on, and gets exactly one status.
static int answer_by_rewinding(void) {
  engine_send(sentinel_pid());
  struct report report = orders_serve();
  bool has_ended = report.outcome == OUTCOME_FINISHED || report.outcome == OUTCOME_RELEASED;
  if (has_ended && engine_calls_it_a_crash(report.status))
    return crashes_confirm(plain_rerun(WATCH_SENTINEL));
  switch (report.outcome) {
    case OUTCOME_FINISHED: campaign.observations->runs_rewound++; return report.status;
    case OUTCOME_RELEASED: campaign.status->forked.runs++; return report.status;
    case OUTCOME_TIMED_OUT: return PLAIN_TIMED_OUT_STATUS;
    case OUTCOME_UNSTARTED:
      input_accept();
      return plain_rerun(sentinel_is_alive() ? WATCH_SENTINEL : WATCH_CLOCK).status;
    default: return plain_rerun(WATCH_SENTINEL).status;
  }
}

static int answer_while_profiling(void) {
  if (orders_prepare_worker()) audit_try_input();
  if (engine.is_persistent) loop_try_input();
  return plain_answer(&campaign.status->profiling);
}

static bool prepare_to_rewind(void) {
  if (orders_prepare_worker() && !campaign.is_cmplog) audit_if_due();
  return orders_prepare_worker() && sentinel_prepare();
}

// Everything before the pid word is off the engine's clock, so all housekeeping happens there.
static int answer(void) {
  enum control_mode mode = current_mode();
  if (mode == CONTROL_FORK || mode == CONTROL_STOCK_LOOP) orders_stop_worker();
  if (mode == CONTROL_FORK || mode == CONTROL_REWIND) loop_stop();
  if (mode == CONTROL_STOCK_LOOP) return loop_answer();
  if (mode == CONTROL_PROFILING) return answer_while_profiling();
  if (mode == CONTROL_REWIND && prepare_to_rewind()) return answer_by_rewinding();
  return plain_answer(&campaign.status->forked);
}

static noreturn void serve(void) {
  begin();
  for (;;) {
    input_accept();
    engine_send(answer());
    if (engine_receive()) {
      // The engine's signal may have hit either of these after its run had ended.
      sentinel_condemn();
      loop_stop();
    }
    children_reap();
  }
}

void server_take_over(pid_t (*libc_fork)(void), bool target_reads_memory) {
  fork_function = libc_fork;
  input_is_in_memory = target_reads_memory;
  stack_enter(serve);
}
