#include "rewind/worker/worker.h"

#include <sys/resource.h>

#include "base/check.h"
#include "base/syscall.h"
#include "base/text.h"
#include "rewind/calls/descriptors.h"
#include "rewind/calls/process.h"
#include "rewind/calls/signals.h"
#include "rewind/calls/timers.h"
#include "rewind/calls/usage.h"
#include "rewind/campaign.h"
#include "rewind/engine.h"
#include "rewind/input.h"
#include "rewind/memory/snapshot.h"
#include "rewind/os.h"
#include "rewind/worker/gate.h"
#include "rewind/worker/handoff.h"
#include "rewind/worker/observe.h"
#include "rewind/worker/private_fds.h"
#include "rewind/worker/registers.h"
#include "rewind/worker/startup.h"
#include "rewind/worker/switch.h"
#include "vfs/host.h"
#include "vfs/vfs.h"

#define INTACT 0x6b72d1f04c9e35a7UL

static struct {
  uint64_t mark;  // Anything but INTACT shows that the target has written over our memory.
  enum start start;
  bool uses_vfs, has_snapshot;
  enum task task;
} worker;

bool worker_has_snapshot(void) { return worker.has_snapshot; }
bool worker_uses_vfs(void) { return worker.uses_vfs; }

size_t host_random(void *to, size_t bytes) {
  long got = raw_syscall(SYS_getrandom, to, bytes, 0);
  return got < 0 ? bytes : bytes - got;
}

bool host_may_draw(void) { return false; }

size_t host_describe_mappings(char *buffer,
                              size_t capacity) {  // NOLINT(readability-non-const-parameter)
  (void)buffer, (void)capacity;
  return 0;
}

void check_failed(const char *file, int line, const char *invariant) {
  text_print(2, "afl-rewind: internal error: %s:%d: %s\n", file, line, invariant);
  os_exit(1);
}

void worker_refuse(const char *reason) { handoff_refuse(reason); }

static void require(const char *problem) {
  if (problem) worker_refuse(problem);
}

static const char *start_files(void) {
  if (!worker.uses_vfs) return descriptors_start();
  struct vfs_setup setup = {.input_path = input.path,
                            .input_is_stdin = input.route == INPUT_AS_STDIN,
                            .output_path = campaign.control->setup.output_path,
                            .first_private_fd = private_fds_first()};
  const char *problem = vfs_start(&setup);
  // This also tells the VFS which files the runs of earlier workers wrote.
  if (problem) return problem;
  vfs_describe(campaign.observations);
  return vfs_pass_fork();
}

static void take_control(void) {
  require(start_files());
  require(gate_close(worker.uses_vfs));
  signals_start();
  process_start();
  snapshot_start();
}

void worker_begin(struct link *link, enum start start, bool use_vfs) {
  worker.mark = INTACT;
  worker.start = start;
  worker.uses_vfs = use_vfs;
  os_die_with(campaign.server_pid);
  campaign_protect();
  handoff_begin(link);
  require(private_fds_start());
  require(handoff_take_pipes());
  if (start == START_IN_LOOP) {
    require(startup_stop_at_loop());
    return;
  }
  raw_syscall(SYS_close, ENGINE_REQUEST_FD);
  raw_syscall(SYS_close, ENGINE_ANSWER_FD);
  take_control();
  gate_expect_pipes_closed(start == START_AFTER_FORK);
  if (start == START_AT_INPUT) startup_watch();
}

// A harness's set-up may do anything, so it has run without the gate.
void gate_reached_loop(void) {
  if (!startup_reached_loop()) return;
  if (os_has_threads()) worker_refuse("the harness starts threads before its loop");
  take_control();
  worker_take_snapshot();
}

static noreturn void begin_run(void) {
  if (worker.uses_vfs) {
    vfs_begin_run(input.current->data, input_bytes());
  } else {
    input_make_real();
  }
  startup_replay_coverage();
  campaign.observations->runs_observed++;
  registers_restore();
  gate_resume();
}

static noreturn void obey(void) {
  while ((worker.task = handoff_await_order()) == TASK_REVALIDATE) {
    vfs_describe(campaign.observations);
    struct vfs_changes changes = vfs_revalidate();
    handoff_name_changed_file(changes.read_only_path);
    handoff_report(OUTCOME_FINISHED, 0, changes.checkpoint_is_stale);
  }
  begin_run();
}

void worker_take_snapshot(void) {
  require(registers_save());
  if (worker.start == START_AT_INPUT) startup_unwatch();
  // A loop's first call clears the map.
  if (worker.start != START_IN_LOOP) require(startup_save_coverage());
  if (worker.uses_vfs) require(vfs_checkpoint());
  signals_checkpoint();
  require(snapshot_take());
  usage_checkpoint();
  worker.has_snapshot = true;
  handoff_report(OUTCOME_FINISHED, 0, false);
  obey();
}

// Returns false if the process is not as it was at the snapshot.
static bool rewind_process(void) {
  timers_rewind();
  signals_rewind();
  struct rusage usage = {0};
  bool is_whole = process_rewind();
  is_whole &= snapshot_undo_mappings();
  if (worker.uses_vfs) {
    vfs_rewind();
  } else {
    is_whole &= descriptors_rewind();
  }
  raw_syscall(SYS_getrusage, RUSAGE_THREAD, &usage);
  usage_restart(&usage);
  return is_whole && snapshot_restore(usage.ru_minflt + usage.ru_majflt, worker.task == TASK_TRIAL);
}

static noreturn void end_run(enum outcome outcome, int status) {
  if (worker.mark != INTACT) os_exit(1);
  bool counts =
      worker.task == TASK_SERVE && outcome == OUTCOME_FINISHED && !engine_calls_it_a_crash(status);
  if (counts && worker.uses_vfs) vfs_commit();
  bool is_whole = rewind_process();
  if (counts && is_whole && !handoff_is_recalled()) {
    campaign.observations->runs_rewound++;
    if (handoff_answer(status)) {
      input_accept();
      begin_run();
    }
    outcome = OUTCOME_UNSTARTED;
  }
  handoff_report(outcome, status, !is_whole);
  obey();
}

void worker_finish(int wait_status) { end_run(OUTCOME_FINISHED, wait_status); }
void worker_bail(void) { end_run(OUTCOME_BAILED, 0); }

void worker_release(void) {
  handoff_leave_gate();
  private_fds_close();
}
