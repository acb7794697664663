#include "rewind/worker/worker.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/syscall.h"
#include "base/text.h"
#include "rewind/calls/credentials.h"
#include "rewind/calls/fork.h"
#include "rewind/calls/identity.h"
#include "rewind/calls/kernel_files.h"
#include "rewind/calls/memory.h"
#include "rewind/calls/node_policy.h"
#include "rewind/calls/process.h"
#include "rewind/calls/seccomp.h"
#include "rewind/clock/clock.h"
#include "rewind/gate/delivery.h"
#include "rewind/gate/gate.h"
#include "rewind/gate/vdso.h"
#include "rewind/memory/snapshot.h"
#include "rewind/os/os.h"
#include "rewind/os/private_fds.h"
#include "rewind/os/stack.h"
#include "rewind/os/stock.h"
#include "rewind/run/draws.h"
#include "rewind/run/observe.h"
#include "rewind/run/run.h"
#include "rewind/run/stopwatch.h"
#include "rewind/scheduler/scheduler.h"
#include "rewind/signals/timers.h"
#include "rewind/threads/cpu_time.h"
#include "rewind/worker/handoff.h"
#include "rewind/worker/startup.h"
#include "rewind/worker/stock_fork.h"
#include "vfs/vfs.h"

#define INTACT 0x6b72d1f04c9e35a7UL

static struct {
  uint64_t mark;  // Anything but INTACT shows that the target has written over our memory.
  const struct control *control;
  const struct link_launch *launch;
} worker;

static void require(enum reason_code reason, const char *problem) {
  if (problem) handoff_refuse(reason, problem);
}

// Leaves only the observations and the links open to the target's stray writes.
static void protect_control_block(struct control *control, struct control_server *server) {
  raw_syscall(SYS_mprotect, control, sizeof *control + control->setup.input_capacity, PROT_READ);
  raw_syscall(SYS_mprotect, &server->observations,
              sizeof *server - offsetof(struct control_server, observations),
              PROT_READ | PROT_WRITE);
}

// Returns 0 unless the run is shown.
static int open_shown_file(const char *name) {
  char path[PATH_MAX];
  if (!worker.control->setup.show_path[0]) return 0;
  text_format(path, sizeof path, "%s/%s", worker.control->setup.show_path, name);
  int fd =
      private_fds_move(raw_syscall(SYS_open, path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND, 0600));
  return fd > 0 ? fd : 0;
}

// A server that looks at its standard input must find there what it does under an init system.
static void empty_standard_input(void) {
  long null = raw_syscall(SYS_open, "/dev/null", O_RDWR);
  raw_syscall(SYS_dup2, null, STDIN_FILENO);
  raw_syscall(SYS_close, null);
}

static const char *start_files(void) {
  static char log_prefix[PATH_MAX];
  const struct control_setup *setup = &worker.control->setup;
  const struct link_launch *launch = worker.launch;
  if (!run.uses_vfs) return kernel_files_start(launch->input_is_stdin);
  bool has_path = setup->input_path[0] && !launch->input_is_in_memory;
  if (run.has_peer) empty_standard_input();
  int log_fd = open_shown_file("report.run");
  text_format(log_prefix, sizeof log_prefix, "%s/report.", setup->show_path);
  const char *problem = vfs_start(&(struct vfs_setup){
      .input_path = has_path ? setup->input_path : NULL,
      .input_is_stdin = launch->input_is_stdin && !run.has_peer,
      .peer = &setup->peer,
      .dialogue_fd = open_shown_file("dialogue"),
      .exported_prefix = setup->exported_prefix[0] ? setup->exported_prefix : NULL,
      .log_prefix = log_fd ? log_prefix : NULL,
      .log_fd = log_fd,
      .output_path = setup->output_path[0] ? setup->output_path : NULL,
      .first_private_fd = private_fds_first(),
      .has_mutator = setup->has_mutator,
      .set_up_began = launch->set_up_began_ns,
      .set_up_ended = launch->set_up_ended_ns,
  });
  if (problem) return problem;
  vfs_set_pid(run.pid);
  // This also tells the VFS which files the runs of earlier workers wrote.
  vfs_describe(run.seen);
  return NULL;
}

static void start_threads_and_clock(void) {
  if (!processor_start()) handoff_refuse(WHY_SYSTEM, "the processor has no XSAVE");
  if (!threads_start())
    handoff_refuse(WHY_MEMORY_LIMIT, "the -m limit leaves no room for a worker");
  signals_start();
  if (!delivery_start())
    handoff_refuse(WHY_MEMORY_LIMIT, "the -m limit leaves no room for a worker");
  if (!vdso_patch()) handoff_refuse(WHY_SYSTEM, "the system forbids patching the vDSO");
  clock_start();
  timers_start();
}

// The stock server's pipes must have their numbers before the runtime picks its own, and those
// before the files are adopted. Files need the clock.
static void start(void) {
  require(WHY_SYSTEM, stock_fork_prepare(worker.launch));
  require(WHY_SYSTEM, private_fds_start());
  require(WHY_SYSTEM, snapshot_start());
  start_threads_and_clock();
  require(WHY_FILE, start_files());
  if (!credentials_start()) handoff_refuse(WHY_QUOTA, "the user is in too many groups");
  if (!gate_switch_on())
    handoff_refuse(WHY_SYSTEM, "the kernel has no Syscall User Dispatch (Linux 5.11 or later)");
  process_start();
  seccomp_start();
  fork_start(worker.control->parent_forks);
  if (&__rezzan_is_rewound) __rezzan_is_rewound = 1;
  target_frame = (struct frame){.rip = (long)stack_leave, .rsp = (long)stack_spare};
}

// The registers go first, while nothing has used the vector unit. Memory goes after every part that
// may still write to the target, and usage last, so that the snapshot's own cost is not a run's.
static void take_snapshot(enum link_start start) {
  threads_checkpoint();
  scheduler_checkpoint();
  clock_checkpoint(start == START_AT_INPUT && run.uses_vfs);
  timers_checkpoint();
  require(WHY_MEMORY_LIMIT, startup_end());
  require(WHY_FILE, run.uses_vfs ? vfs_checkpoint() : kernel_files_checkpoint());
  signals_checkpoint();
  process_checkpoint();
  identity_checkpoint();
  fork_checkpoint();
  credentials_checkpoint();
  seccomp_checkpoint();
  require(WHY_MAPPING, snapshot_take());
  cpu_time_checkpoint();
  run.phase = PHASE_RUN;
}

// Limits and locks come off before mappings are moved, and mappings before the files behind them.
// Memory is last, because the count of faults must include every write to it. Returns false if the
// worker must be replaced.
static bool rewind_process(bool observes) {
  threads_rewind();
  timers_rewind();
  signals_rewind();
  identity_rewind();
  fork_rewind();
  credentials_rewind();
  seccomp_rewind();
  memory_rewind_hints();
  bool is_whole = process_rewind();
  is_whole &= node_policy_rewind();
  is_whole &= snapshot_undo_mappings();
  if (run.uses_vfs) {
    vfs_rewind();
  } else {
    is_whole &= kernel_files_rewind();
  }
  struct rusage usage = {0};
  raw_syscall(SYS_getrusage, RUSAGE_THREAD, &usage);
  cpu_time_restart(&usage);
  return is_whole && snapshot_restore(usage.ru_minflt + usage.ru_majflt, observes);
}

// Returns false if the snapshot no longer fits the disk.
static bool revalidate(void) {
  handoff_begin_preparing();
  vfs_describe(run.seen);
  struct vfs_changes changes = vfs_revalidate();
  if (changes.read_only_path) handoff_name_changed_file(changes.read_only_path);
  handoff_end_preparing();
  return !changes.checkpoint_is_stale;
}

static bool has_exited(long verdict) {
  return verdict == CALL_FINISHED && !WIFSIGNALED(run.status);
}

static long run_input(const struct order *order) {
  run.must_stop = run.has_deadlocked = false;
  draws_begin_run();
  clock_begin_run();
  scheduler_begin_run();
  if (run.uses_vfs) vfs_begin_run(worker.control->input, order->input_bytes);
  startup_replay_coverage();
  run.seen->runs_observed++;
  process_begin_run();
  threads_begin_run();
  long verdict = gate_run();
  if (worker.mark != INTACT) os_exit(1);
  CHECK(verdict != CALL_NEEDS_INPUT && verdict != CALL_FOR_WORKER, "a run has its input");
  if (verdict == CALL_FINISHED && clock_has_hung()) return CALL_TIMED_OUT;
  if (run.uses_vfs && has_exited(verdict) && vfs_finish_run() == CALL_BAIL)
    return run_bail(vfs_bail_code(), "%s", vfs_bail_reason());
  return verdict;
}

// A crash or a bail is run again, and would be printed twice.
static bool shows_output(enum link_task task, long verdict) {
  return task == TASK_SHOW || (task == TASK_ANSWER && has_exited(verdict));
}

static void obey(const struct order *order) {
  if (run.uses_vfs && (order->must_revalidate || vfs_may_be_stale()) && !revalidate()) {
    handoff_report(OUTCOME_STALE, 0, true);
    return;
  }
  stopwatch_begin_run(order->task == TASK_ANSWER);
  long verdict = run_input(order);
  stopwatch_end_run(verdict == CALL_TIMED_OUT);
  handoff_begin_rewinding();
  if (verdict == CALL_BAIL) observe_bail(gate_stopped_at());
  run.seen->runs_reading_input +=
      !run.uses_vfs || worker.launch->input_is_in_memory || vfs_has_read_input();
  if (run.uses_vfs && shows_output(order->task, verdict)) vfs_commit();
  bool is_whole = rewind_process(order->task == TASK_TRIAL);
  stopwatch_end_rewind();
  enum link_outcome outcome = verdict == CALL_FINISHED ? OUTCOME_FINISHED
                              : verdict == CALL_BAIL   ? OUTCOME_BAILED
                                                       : OUTCOME_TIMED_OUT;
  handoff_report(outcome, run.status, !is_whole);
}

void worker_live(struct control *control, struct control_server *server, enum link_role role) {
  const struct link_slot slot = server->launch.slots[role];
  struct link *link = &server->links[role];
  worker = (__typeof__(worker)){INTACT, control, &server->launch};
  run.uses_vfs = slot.uses_vfs;
  run.has_peer = control->setup.peer.kind != PEER_NONE;
  run.is_persistent = server->launch.is_persistent;
  run.real_pid = (int)raw_syscall(SYS_getpid);
  run.engine_pid = control->setup.engine_pid;
  run.hang_limit_ns = control->setup.hang_limit_ms * NS_PER_MS;
  protect_control_block(control, server);
  handoff_start(link, control->setup.input_capacity);
  // Real files have the machine's times, so without the VFS no run may see an old reading.
  draws_start(&link->record, link->replays, slot.start == START_AT_DRAW || !run.uses_vfs);
  start();

  if (!stock_fork_reach()) handoff_refuse(run.reason, run.phrase);
  handoff_pass_fork();
  if (role == ROLE_WORKER && control->command.mode == CONTROL_PROFILING) snapshot_watch_startup();
  uint64_t startup_ns = startup_run(worker.launch, slot.start);
  take_snapshot(slot.start);
  handoff_report_snapshot(startup_ns);
  for (;;) {
    struct order order = handoff_await_order();
    obey(&order);
  }
}
