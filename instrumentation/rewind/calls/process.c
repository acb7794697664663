#include "rewind/calls/process.h"

#include <asm/prctl.h>
#include <errno.h>
#include <linux/capability.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/bytes.h"
#include "base/syscall.h"
#include "rewind/calls/credentials.h"
#include "rewind/calls/identity.h"
#include "rewind/calls/memory.h"
#include "rewind/calls/seccomp.h"
#include "rewind/calls/threads.h"
#include "rewind/calls/timers.h"
#include "rewind/memory/limits.h"
#include "rewind/memory/spares.h"
#include "rewind/os/os.h"
#include "rewind/os/zone.h"
#include "rewind/run/run.h"
#include "rewind/threads/cpu_time.h"
#include "vfs/host.h"
#include "vfs/vfs.h"

// A prctl setting that matters only to calls that bail, or that the runtime needs for itself. The
// kernel never hears of the target's value.
struct setting {
  int get, set;
  long lowest, highest;
  bool get_stores;  // The value goes to an int that the caller points at, not into the result.
};

enum { DEATH_SIGNAL, SUBREAPER };
static const struct setting settings[] = {
    [DEATH_SIGNAL] = {PR_GET_PDEATHSIG, PR_SET_PDEATHSIG, 0, 64, true},
    [SUBREAPER] = {PR_GET_CHILD_SUBREAPER, PR_SET_CHILD_SUBREAPER, 0, 1, true},
    {PR_GET_THP_DISABLE, PR_SET_THP_DISABLE, 0, 1, false},
    {PR_GET_TIMERSLACK, PR_SET_TIMERSLACK, 1, INT_MAX, false},
};

// As the target sees them. A hard limit cannot be raised again, so the kernel's stays put.
struct attributes {
  struct rlimit limits[RLIM_NLIMITS];
  int settings[COUNT_OF(settings)];
};

static struct attributes current, snapshot;
static struct rlimit real_limits[RLIM_NLIMITS];  // The kernel's, as of the snapshot.
static char snapshot_name[16];
static cpu_set_t snapshot_affinity;

static struct {
  uint32_t limits;
  bool settings, name, affinity, locks;
} changed;

// The soft limit on memory has room for the control block, which a plain fork does not have.
static void hide_own_memory(struct rlimit *limit) {
  if (limit->rlim_cur != RLIM_INFINITY)
    limit->rlim_max = limit->rlim_cur -= min_size(limit->rlim_cur, zone_shared_bytes());
}

static void read_real_limits(void) {
  for (int resource = 0; resource < RLIM_NLIMITS; resource++)
    raw_syscall(SYS_getrlimit, resource, &real_limits[resource]);
}

void process_start(void) {
  read_real_limits();
  bytes_copy(current.limits, real_limits, sizeof real_limits);
  hide_own_memory(&current.limits[RLIMIT_AS]);
  // The parent-death signal is ours, and 0 in the stock server.
  for (size_t i = DEATH_SIGNAL + 1; i < COUNT_OF(settings); i++) {
    int stored = 0;
    long result = raw_syscall(SYS_prctl, settings[i].get, settings[i].get_stores ? &stored : NULL);
    current.settings[i] = settings[i].get_stores ? stored : (int)result;
  }
  // A huge page would be copied, and counted, as a whole.
  raw_syscall(SYS_prctl, PR_SET_THP_DISABLE, 1);
}

void process_pass_fork(void) {
  current.settings[DEATH_SIGNAL] = current.settings[SUBREAPER] = 0;
  changed.settings = true;
}

void process_checkpoint(void) {
  snapshot = current;
  read_real_limits();
  raw_syscall(SYS_prctl, PR_GET_NAME, snapshot_name);
  raw_syscall(SYS_sched_getaffinity, 0, sizeof snapshot_affinity, &snapshot_affinity);
  // Locked pages cannot be discarded.
  raw_syscall(SYS_munlockall);
  changed = (__typeof__(changed)){0};
}

static long bail_on_limit(void) {
  return run_bail(WHY_SETTING, "sets a limit that cannot be imitated");
}

// The engine ends a run long before most limits on its CPU time could.
void process_begin_run(void) {
  rlim_t seconds = snapshot.limits[RLIMIT_CPU].rlim_cur;
  if (seconds != RLIM_INFINITY && seconds <= 2 + (run.limit_ns + cpu_time_peek()) / NS_PER_SECOND)
    timers_bail_at_cpu_time(seconds);
}

void process_set_name(const char *name) {
  changed.name = true;
  raw_syscall(SYS_prctl, PR_SET_NAME, name);
}

bool process_has_locks(void) { return changed.locks; }

bool process_is_at_limit(int resource, size_t used) {
  return used >= current.limits[resource].rlim_cur;
}

long process_exit(const struct call *call) {
  return run_finish(W_EXITCODE((int)call->arg[0] & 0xff, 0));
}

bool process_rewind(void) {
  bool is_whole = true;
  if (changed.limits || changed.settings) current = snapshot;
  if (changed.limits >> RLIMIT_STACK & 1)
    is_whole &= limits_rewind_stack(snapshot.limits[RLIMIT_STACK].rlim_cur);
  for (int resource = 0; changed.limits >> resource; resource++)
    if (changed.limits >> resource & 1)
      is_whole &= raw_syscall(SYS_setrlimit, resource, &real_limits[resource]) == 0;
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
  // The count of processes matters only to calls that bail, and to the keeper.
  return resource != RLIMIT_CPU && resource != RLIMIT_NPROC && !(concerns_files && run.uses_vfs);
}

// Does what the kernel's limit alone would not. Returns false if the run must bail.
static bool enforce(int resource, rlim_t limit) {
  switch (resource) {
    case RLIMIT_CPU:
      if (run_has_snapshot()) timers_bail_at_cpu_time(limit);
      return true;
    case RLIMIT_AS:
    case RLIMIT_DATA: spares_stop(); return true;
    case RLIMIT_STACK: return !run_has_snapshot() || limits_apply_to_stack(limit, target_frame.rsp);
    case RLIMIT_FSIZE:
      if (run.uses_vfs) vfs_set_file_size_limit(limit);
      return true;
    case RLIMIT_NOFILE:
      if (run.uses_vfs) vfs_set_descriptor_limit(limit);
      return true;
    default: return true;
  }
}

static long set_limit(int resource, struct rlimit limit) {
  struct rlimit real = real_limits[resource];
  if (limit.rlim_cur > limit.rlim_max) return -EINVAL;
  if (limit.rlim_max > current.limits[resource].rlim_max && !credentials_have(CAP_SYS_RESOURCE))
    return -EPERM;
  real.rlim_max = max_size(real.rlim_max, limit.rlim_max);
  if (is_left_to_kernel(resource)) real.rlim_cur = limit.rlim_cur;
  long result = raw_syscall(SYS_setrlimit, resource, &real);
  if (result < 0) return result;
  current.limits[resource] = limit;
  changed.limits |= 1U << resource;
  return enforce(resource, limit.rlim_cur) ? 0 : bail_on_limit();
}

static long exchange_limit(unsigned resource, const void *given, void *wanted) {
  struct rlimit limit;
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
    if (!identity_is_self(arg[0]))
      return run_bail(WHY_PROCESS, "asks about another process's limits");
    return exchange_limit(arg[1], (const void *)arg[2], (void *)arg[3]);
  }
  if (!arg[1]) return call_pass(call);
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
    return run_bail(WHY_SETTING, "uses an unusual prctl value");
  *value = (int)given;
  changed.settings = true;
  return 0;
}

long process_control(const struct call *call) {
  int option = (int)call->arg[0];
  for (size_t i = 0; i < COUNT_OF(settings); i++)
    if (option == settings[i].get || option == settings[i].set) return use_setting(i, call);
  long result;
  if (credentials_control(call, &result)) return result;
  switch (option) {
    case PR_SET_SECCOMP: return seccomp_set_mode(call);
    case PR_GET_SECCOMP: return seccomp_is_on ? SECCOMP_MODE_FILTER : call_pass(call);
    case PR_SET_NO_NEW_PRIVS: return seccomp_forbid_new_privileges(call);
    case PR_GET_NO_NEW_PRIVS: return seccomp_forbids_new_privileges();
    // It only lets in a debugger.
    case PR_SET_PTRACER:
    case PR_GET_TSC: return call_pass(call);
    case PR_SET_NAME: return threads_set_name(call);
    case PR_GET_NAME: return threads_get_name(call);
    case PR_GET_TID_ADDRESS: return threads_get_tid_address(call);
    case PR_GET_TIMING:
    case PR_GET_SPECULATION_CTRL:
    case PR_MCE_KILL_GET: return call_pass(call);
    case PR_SET_VMA: return memory_pass_on_any_address(call);
    default: return run_bail(WHY_SETTING, "uses prctl option %d, which cannot be undone", option);
  }
}

long process_set_affinity(const struct call *call) {
  if (!identity_is_self(call->arg[0]))
    return run_bail(WHY_PROCESS, "sets another process's affinity");
  changed.affinity = true;
  return identity_pass(call);
}

long process_lock_memory(const struct call *call) {
  changed.locks = true;
  return memory_pass_on_any_address(call);
}

// The runtime's memory would count against a limit. Locking on fault keeps pages out of the hot
// set.
long process_lock_all_memory(const struct call *call) {
  if (!credentials_have(CAP_IPC_LOCK)) return run_bail(WHY_SETTING, "locks all of its memory");
  return process_lock_memory(&(struct call){SYS_mlockall, {call->arg[0] | MCL_ONFAULT}});
}

// The snapshot's registers include both bases wherever a program could set them without a call.
long process_control_thread(const struct call *call) {
  int code = (int)call->arg[0];
  bool is_query = code == ARCH_GET_FS || code == ARCH_GET_GS || code == ARCH_GET_CPUID ||
                  code == ARCH_GET_XCOMP_SUPP || code == ARCH_GET_XCOMP_PERM;
  bool is_base = code == ARCH_SET_FS || code == ARCH_SET_GS;
  if (is_query || (is_base && os_can_write_bases())) return call_pass(call);
  return run_bail(WHY_SETTING, "uses arch_prctl code %x, which cannot be undone", code);
}

static bool is_query(const struct call *call) {
  switch (call->number) {
    case SYS_personality: return (int)call->arg[0] == -1;
    case SYS_landlock_create_ruleset: return !call->arg[0] && call->arg[2];
    default: return identity_is_self(call->arg[0]);
  }
}

long process_query(const struct call *call) {
  return is_query(call) ? identity_pass(call)
                        : run_bail(WHY_CALL, "makes a call that cannot be undone");
}

// Without parameters, this makes no ring anywhere.
long process_refuse_ring(const struct call *call) {
  long error = raw_syscall(call->number, call->arg[0], NULL);
  return error == -ENOSYS || error == -EPERM ? error : run_bail(WHY_CALL, "uses io_uring");
}
