#include "rewind/calls/node_policy.h"

#include <linux/mempolicy.h>

#include "base/syscall.h"
#include "rewind/calls/memory.h"
#include "rewind/run/run.h"
#include "rewind/threads/thread.h"

enum { MOST_NODES = 1024 };

// The kernel has one policy for all of the target's threads, and so loses those of the others.
static bool is_mixed;

// The run's: what it found, once it has set a policy.
static struct {
  bool is_saved, was_mixed;
  int mode;
  uint64_t nodes[MOST_NODES / 64];
} before;

bool node_policy_rewind(void) {
  if (!before.is_saved) return true;
  before.is_saved = false;
  is_mixed = before.was_mixed;
  return raw_syscall(SYS_set_mempolicy, before.mode, before.nodes, MOST_NODES + 1) == 0;
}

long node_policy_set(const struct call *call) {
  if (run_has_snapshot() && !before.is_saved) {
    before.was_mixed = is_mixed;
    before.is_saved =
        raw_syscall(SYS_get_mempolicy, &before.mode, before.nodes, MOST_NODES + 1) == 0;
  }
  long result = call_pass(call);
  if (result < 0) return result;
  is_mixed = threads.count > 1;
  if (run_has_snapshot() && !before.is_saved)
    run_abandon(WHY_SYSTEM, "sets a NUMA policy, and the old one cannot be read");
  return 0;
}

long node_policy_get(const struct call *call) {
  if (is_mixed && !(call->arg[4] & MPOL_F_MEMS_ALLOWED))
    return run_bail(WHY_THREAD, "asks for the NUMA policy of one of several threads");
  return memory_pass_on_any_address(call);
}
