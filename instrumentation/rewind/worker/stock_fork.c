#include "rewind/worker/stock_fork.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/syscall.h"
#include "rewind/calls/identity.h"
#include "rewind/calls/memory.h"
#include "rewind/calls/process.h"
#include "rewind/calls/segments.h"
#include "rewind/calls/threads.h"
#include "rewind/gate/gate.h"
#include "rewind/os/fork.h"
#include "rewind/os/os.h"
#include "rewind/run/draws.h"
#include "rewind/run/observe.h"
#include "rewind/run/run.h"
#include "rewind/threads/thread.h"
#include "rewind/worker/handoff.h"
#include "vfs/host.h"
#include "vfs/vfs.h"

static const struct link_launch *launch;
static uint32_t words_read;
static bool has_forked;

// A worker that held the real pipes would keep the engine from seeing the stock server's death.
const char *stock_fork_prepare(const struct link_launch *given) {
  launch = given;
  long null = raw_syscall(SYS_open, "/dev/null", O_RDWR);
  if (null < 0) return "/dev/null cannot be opened";
  raw_syscall(SYS_dup2, null, ENGINE_REQUEST_FD);
  raw_syscall(SYS_dup2, null, ENGINE_ANSWER_FD);
  raw_syscall(SYS_close, null);
  return NULL;
}

static bool has_request(void) { return words_read > launch->reply_count; }

static bool is_ours(const struct call *call) {
  int fd = (int)call->arg[0];
  switch (call->number) {
    case SYS_read: return fd == ENGINE_REQUEST_FD && !has_forked;
    case SYS_write: return fd == ENGINE_ANSWER_FD && !has_forked;
    case SYS_close: return fd == ENGINE_ANSWER_FD && has_forked;
    case SYS_fork: return has_request() && !has_forked;
    case SYS_clone: return has_request() && !has_forked && !(call->arg[0] & CLONE_VM);
    default: return false;
  }
}

static void clear_segment(int id, size_t bytes) {
  struct range segment = segments_find(id);
  bytes_fill((void *)segment.start, 0, min_size(bytes, range_bytes(segment)));
}

static void pass_fork(void) {
  draws_pass_fork();
  identity_pass_fork();
  process_pass_fork();
  memory_pass_fork();
  const char *problem = run.uses_vfs ? vfs_pass_fork() : NULL;
  if (problem) handoff_refuse(vfs_bail_code(), problem);
  has_forked = true;
}

static bool always(void) { return true; }

// The engine clears its maps just before it asks for a run.
static long read_word(void) {
  uint32_t word = words_read < launch->reply_count ? launch->replies[words_read] : 0;
  words_read++;
  if (has_request()) {
    clear_segment(launch->map_id, launch->map_bytes);
    clear_segment(launch->comparisons_id, launch->comparison_bytes);
  }
  // The fork comes next, with no call in between.
  if (has_request() && threads.count > 1) {
    fork_is_skipped = always;
    pass_fork();
  }
  return host_copy((void *)target_frame.rsi, &word, sizeof word) ? -EFAULT : (long)sizeof word;
}

static bool is_not_a_lock(const struct call *call) {
  return call->number != SYS_futex && call->number != SYS_rt_sigprocmask;
}

// The parent's fork handlers record their edges in every plain run. A copy of this process runs
// them, up to the first call that could matter to anyone else.
static void run_parent_side(void) {
  long pid = raw_syscall(SYS_clone, 0);
  if (pid == 0) {
    gate_is_for_worker = is_not_a_lock;
    target_frame.rax = run.pid + 1;
    os_die_with(run.real_pid);
    if (gate_switch_on()) gate_run();
    os_exit(0);
  }
  while (pid > 0 && raw_syscall(SYS_wait4, pid, NULL, __WALL) == -EINTR) continue;
}

// See fork(2) for what a child does not inherit.
static long become_child(void) {
  run_parent_side();
  threads_pass_fork();
  pass_fork();
  return 0;
}

static long close_answer_pipe(void) {
  const struct call call = {SYS_close, {ENGINE_ANSWER_FD}};
  gate_is_for_worker = NULL;
  run.phase = PHASE_START_UP;
  return run.uses_vfs ? vfs_call(&call) : call_pass(&call);
}

static long answer(void) {
  switch (target_frame.rax) {
    case SYS_read: return read_word();
    case SYS_write: return target_frame.rdx;
    case SYS_close: return close_answer_pipe();
    default: return become_child();
  }
}

static void explain(long verdict) {
  char cause[sizeof run.phrase];
  if (verdict != CALL_BAIL) run_bail(WHY_START_UP, "does what cannot be shared by all runs");
  observe_bail(gate_stopped_at());
  bytes_copy(cause, run.phrase, sizeof cause);
  run_bail(run.reason, "before the fork server: %s", cause);
}

bool stock_fork_reach(void) {
  gate_is_for_worker = is_ours;
  while (run.phase == PHASE_SET_UP) {
    long verdict = gate_run();
    if (verdict != CALL_FOR_WORKER) {
      explain(verdict);
      return false;
    }
    target_frame.rax = answer();
  }
  return true;
}
