#include "rewind/calls/fork.h"

#include <errno.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "rewind/calls/credentials.h"
#include "rewind/calls/identity.h"
#include "rewind/calls/memory.h"
#include "rewind/calls/process.h"
#include "rewind/calls/threads.h"
#include "rewind/run/run.h"
#include "rewind/threads/thread.h"
#include "vfs/vfs.h"

#define FLAGS_OF_FORK (CSIGNAL | CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID)

// The process's. The ids are 0 until there is such a process.
static struct {
  uint64_t parent_forks;  // Those still to come.
  int own, first, parent, child;
} family, snapshot;

void fork_start(uint64_t parent_forks) { family.parent_forks = parent_forks; }

void fork_checkpoint(void) {
  family.own = run.pid;
  snapshot = family;
}

void fork_rewind(void) {
  family = snapshot;
  run.pid = family.own;
}

static bool is_plain_fork(const struct call *call) {
  return call->number == SYS_fork ||
         (call->number == SYS_clone && !(call->arg[0] & ~FLAGS_OF_FORK) && !call->arg[1]);
}

static long become_child(int pid) {
  if (!family.first) family.first = run.pid;
  family.parent = run.pid;
  family.child = 0;
  run.pid = pid;
  vfs_set_pid(pid);
  threads_pass_fork();
  identity_pass_fork();
  process_pass_fork();
  return memory_pass_fork();
}

static bool is_at_process_limit(void) {
  return process_is_at_limit(RLIMIT_NPROC, threads.count) && credentials_real_user() != 0 &&
         !credentials_have(CAP_SYS_RESOURCE) && !credentials_have(CAP_SYS_ADMIN);
}

long fork_follow(const struct call *call) {
  if (!run.has_peer || run.phase == PHASE_SET_UP || !is_plain_fork(call))
    return run_bail(WHY_PROCESS, "starts a process");
  if (is_at_process_limit()) return -EAGAIN;
  if (vfs_follow_fork() == CALL_BAIL) return run_bail(vfs_bail_code(), "%s", vfs_bail_reason());
  bool stays_parent = family.parent_forks & 1;
  family.parent_forks >>= 1;
  int child = thread_new_id();
  if (stays_parent) return family.child = child;
  return become_child(child);
}

long fork_getppid(const struct call *call) {
  return family.parent ? family.parent : call_pass(call);
}

bool fork_has_left(int pid) {
  return pid > 0 && (pid == family.first || pid == family.parent || pid == family.child);
}
