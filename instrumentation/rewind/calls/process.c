#include "rewind/calls/process.h"

#include <asm/prctl.h>
#include <errno.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "base/bytes.h"
#include "base/syscall.h"
#include "rewind/calls/identity.h"
#include "rewind/calls/signals.h"
#include "rewind/calls/timers.h"
#include "rewind/memory/limits.h"
#include "rewind/worker/gate.h"
#include "rewind/worker/switch.h"
#include "rewind/worker/worker.h"
#include "vfs/host.h"
#include "vfs/vfs.h"

// A prctl setting that matters only to calls that bail, or that the runtime needs for itself. The
// kernel never hears of the target's value.
struct setting {
  int get, set;
  long lowest, highest;
  bool get_stores;  // The value goes to an int that the caller points at, not into the result.
};

static const struct setting settings[] = {
    {PR_GET_PDEATHSIG, PR_SET_PDEATHSIG, 0, 64, true},
    {PR_GET_THP_DISABLE, PR_SET_THP_DISABLE, 0, 1, false},
    {PR_GET_DUMPABLE, PR_SET_DUMPABLE, 0, 1, false},
    {PR_GET_KEEPCAPS, PR_SET_KEEPCAPS, 0, 1, false},
    {PR_GET_NO_NEW_PRIVS, PR_SET_NO_NEW_PRIVS, 1, 1, false},
    {PR_GET_CHILD_SUBREAPER, PR_SET_CHILD_SUBREAPER, 0, 1, true},
    {PR_GET_TIMERSLACK, PR_SET_TIMERSLACK, 1, INT_MAX, false},
};

// As the target sees them. A hard limit cannot be raised again, so the kernel's stays put.
struct attributes {
  struct rlimit limits[RLIM_NLIMITS];
  int settings[COUNT_OF(settings)];
};

static struct attributes current, snapshot;
static char snapshot_name[16];
static cpu_set_t snapshot_affinity;

static struct {
  uint32_t limits;
  bool settings, name, affinity, locks;
} changed;

void process_start(void) {
  for (int resource = 0; resource < RLIM_NLIMITS; resource++)
    raw_syscall(SYS_getrlimit, resource, &snapshot.limits[resource]);
  // The parent-death signal is ours, and 0 in a stock child.
  for (size_t i = 1; i < COUNT_OF(settings); i++) {
    int stored = 0;
    long result = raw_syscall(SYS_prctl, settings[i].get, settings[i].get_stores ? &stored : NULL);
    snapshot.settings[i] = settings[i].get_stores ? stored : (int)result;
  }
  current = snapshot;
  raw_syscall(SYS_prctl, PR_GET_NAME, snapshot_name);
  raw_syscall(SYS_sched_getaffinity, 0, sizeof snapshot_affinity, &snapshot_affinity);
  // A huge page would be copied, and counted, as a whole.
  raw_syscall(SYS_prctl, PR_SET_THP_DISABLE, 1);
  // Locked pages cannot be discarded, and a fork does not inherit the locks either.
  raw_syscall(SYS_munlockall);
}

bool process_is_virtual(void) {
  return changed.limits || changed.settings || identity_is_virtual();
}
bool process_has_locks(void) { return changed.locks; }

bool process_rewind(void) {
  bool is_whole = true;
  if (process_is_virtual()) current = snapshot;
  identity_rewind();
  if (changed.limits >> RLIMIT_STACK & 1)
    is_whole &= limits_rewind_stack(snapshot.limits[RLIMIT_STACK].rlim_cur);
  for (int resource = 0; changed.limits >> resource; resource++)
    if (changed.limits >> resource & 1)
      is_whole &= raw_syscall(SYS_setrlimit, resource, &snapshot.limits[resource]) == 0;
  if (changed.name) raw_syscall(SYS_prctl, PR_SET_NAME, snapshot_name);
  if (changed.locks) raw_syscall(SYS_munlockall);
  if (changed.affinity)
    is_whole &=
        raw_syscall(SYS_sched_setaffinity, 0, sizeof snapshot_affinity, &snapshot_affinity) == 0;
  changed = (__typeof__(changed)){0};
  return is_whole;
}

// Whether the kernel is given the target's soft limit.
static bool is_left_to_kernel(int resource) {
  bool concerns_files = resource == RLIMIT_NOFILE || resource == RLIMIT_FSIZE;
  return resource != RLIMIT_CPU && !(concerns_files && worker_uses_vfs());
}

// Does what the kernel's limit alone would not. Returns false if the run must bail.
static bool enforce(int resource, rlim_t limit) {
  switch (resource) {
    case RLIMIT_CPU: return timers_bail_at_cpu_time(limit);
    case RLIMIT_STACK: return limits_apply_to_stack(limit, gate_frame.rsp);
    case RLIMIT_FSIZE:
      if (worker_uses_vfs()) vfs_set_file_size_limit(limit);
      signals_expect();
      return true;
    case RLIMIT_NOFILE:
      if (worker_uses_vfs()) vfs_set_descriptor_limit(limit);
      return true;
    default: return true;
  }
}

static long set_limit(int resource, struct rlimit limit) {
  struct rlimit real = snapshot.limits[resource];
  if (limit.rlim_cur > limit.rlim_max) return -EINVAL;
  if (limit.rlim_max > current.limits[resource].rlim_max && !identity_is_capable(CAP_SYS_RESOURCE))
    return -EPERM;
  real.rlim_max = max_size(real.rlim_max, limit.rlim_max);
  if (is_left_to_kernel(resource)) real.rlim_cur = limit.rlim_cur;
  long result = raw_syscall(SYS_setrlimit, resource, &real);
  if (result < 0) return result;
  current.limits[resource] = limit;
  changed.limits |= 1U << resource;
  return enforce(resource, limit.rlim_cur) ? 0 : gate_bail("sets a limit that cannot be imitated");
}

static long exchange_limit(unsigned resource, const void *given, void *wanted) {
  struct rlimit limit;
  if (given && !worker_has_snapshot()) return CALL_NEEDS_INPUT;
  if (given && host_copy(&limit, given, sizeof limit)) return -EFAULT;
  if (resource >= RLIM_NLIMITS) return -EINVAL;
  struct rlimit before = current.limits[resource];
  long result = given ? set_limit((int)resource, limit) : 0;
  if (result != 0) return result;
  return wanted && host_copy(wanted, &before, sizeof before) ? -EFAULT : 0;
}

long process_limit(const struct call *call) {
  const long *arg = call->arg;
  if (call->number == SYS_prlimit64) {
    if (!identity_is_self(arg[0])) return gate_bail("asks about another process's limits");
    return exchange_limit(arg[1], (const void *)arg[2], (void *)arg[3]);
  }
  if (!arg[1]) return gate_pass(call);
  if (call->number == SYS_setrlimit) return exchange_limit(arg[0], (const void *)arg[1], NULL);
  return exchange_limit(arg[0], NULL, (void *)arg[1]);
}

static long use_setting(size_t index, const struct call *call) {
  const struct setting *setting = &settings[index];
  int *value = &current.settings[index];
  long given = call->arg[1];
  if ((int)call->arg[0] == setting->get) {
    if (!setting->get_stores) return *value;
    return host_copy((void *)given, value, sizeof *value) ? -EFAULT : 0;
  }
  if (given < setting->lowest || given > setting->highest)
    return gate_bail("uses an unusual prctl value");
  *value = (int)given;
  changed.settings = true;
  return 0;
}

long process_control(const struct call *call) {
  int option = (int)call->arg[0];
  for (size_t i = 0; i < COUNT_OF(settings); i++)
    if (option == settings[i].get || option == settings[i].set) return use_setting(i, call);
  switch (option) {
    case PR_SET_NAME: changed.name = true; return gate_pass(call);
    case PR_GET_NAME:
    case PR_GET_SECCOMP:
    case PR_GET_SECUREBITS:
    case PR_GET_TID_ADDRESS:
    case PR_GET_TSC:
    case PR_GET_TIMING:
    case PR_GET_SPECULATION_CTRL:
    case PR_MCE_KILL_GET:
    case PR_CAPBSET_READ:
    case PR_SET_VMA: return gate_pass(call);
    default: return gate_bail("uses a prctl option that cannot be undone");
  }
}

long process_set_affinity(const struct call *call) {
  if (!identity_is_self(call->arg[0])) return gate_bail("sets another process's affinity");
  changed.affinity = true;
  return gate_pass(call);
}

long process_lock_memory(const struct call *call) {
  changed.locks = true;
  return gate_pass(call);
}

// The runtime's memory would count against a limit. Locking on fault keeps pages out of the hot
// set.
long process_lock_all_memory(const struct call *call) {
  if (!identity_is_capable(CAP_IPC_LOCK)) return gate_bail("locks all of its memory");
  return process_lock_memory(&(struct call){SYS_mlockall, {call->arg[0] | MCL_ONFAULT}});
}

static bool is_query(long number, int first) {
  if (number == SYS_personality) return first == -1;
  if (number == SYS_arch_prctl) return first == ARCH_GET_FS || first == ARCH_GET_GS;
  return identity_is_self(first);
}

long process_query(const struct call *call) {
  return is_query(call->number, (int)call->arg[0])
             ? gate_pass(call)
             : gate_bail("makes a call that cannot be undone");
}
