#include "rewind/calls/process.h"

#include <errno.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "base/bytes.h"
#include "base/syscall.h"
#include "rewind/worker/gate.h"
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

bool process_is_virtual(void) { return changed.limits || changed.settings; }

bool process_rewind(void) {
  bool is_whole = true;
  if (process_is_virtual()) current = snapshot;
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

static bool is_self(long pid) { return (int)pid == 0 || (int)pid == raw_syscall(SYS_getpid); }

static bool may_raise_hard_limits(void) {
  struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
  struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
  raw_syscall(SYS_capget, &header, sets);
  return sets[0].effective & CAP_TO_MASK(CAP_SYS_RESOURCE);
}

static long set_limit(int resource, struct rlimit limit) {
  struct rlimit real = {limit.rlim_cur, snapshot.limits[resource].rlim_max};
  if (limit.rlim_cur > limit.rlim_max) return -EINVAL;
  if (limit.rlim_max > current.limits[resource].rlim_max) {
    if (!may_raise_hard_limits()) return -EPERM;
    return gate_bail("raises a hard resource limit");
  }
  // CPU time adds up over runs, and the VFS writes no short files.
  if ((resource == RLIMIT_CPU || resource == RLIMIT_FSIZE) && limit.rlim_cur != RLIM_INFINITY)
    return gate_bail("limits its CPU time or the size of its files");
  if (resource == RLIMIT_NOFILE && worker_uses_vfs()) {
    vfs_set_descriptor_limit(limit.rlim_cur);
  } else {
    raw_syscall(SYS_setrlimit, resource, &real);
  }
  current.limits[resource] = limit;
  changed.limits |= 1U << resource;
  return 0;
}

static long exchange_limit(unsigned resource, const void *given, void *wanted) {
  struct rlimit limit;
  if (given && !worker_has_snapshot()) return CALL_NEEDS_RUN;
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
    if (!is_self(arg[0])) return gate_bail("asks about another process's limits");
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
    case PR_CAPBSET_READ:
    case PR_SET_VMA: return gate_pass(call);
    default: return gate_bail("uses a prctl option that cannot be undone");
  }
}

long process_set_affinity(const struct call *call) {
  if (!is_self(call->arg[0])) return gate_bail("sets another process's affinity");
  changed.affinity = true;
  return gate_pass(call);
}

long process_lock_memory(const struct call *call) {
  changed.locks = true;
  return gate_pass(call);
}
