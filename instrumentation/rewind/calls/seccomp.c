#include "rewind/calls/seccomp.h"

#include <errno.h>
#include <linux/audit.h>
#include <linux/capability.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/prctl.h>

#include "base/syscall.h"
#include "rewind/calls/bpf.h"
#include "rewind/calls/credentials.h"
#include "rewind/os/zone.h"
#include "rewind/run/run.h"
#include "rewind/threads/thread.h"
#include "vfs/host.h"

enum { MOST_FILTERS = 32, MOST_STEPS = 2 * BPF_MAXINSNS, LARGEST_ERRNO = 4095 };
enum {
  HARMLESS_FLAGS = SECCOMP_FILTER_FLAG_TSYNC | SECCOMP_FILTER_FLAG_LOG |
                   SECCOMP_FILTER_FLAG_SPEC_ALLOW | SECCOMP_FILTER_FLAG_TSYNC_ESRCH
};

// Filters are only ever added, so their count is all that a rewind restores.
static struct sock_filter *steps;
static size_t starts[MOST_FILTERS + 1];

static struct {
  size_t filters;
  bool forbids_new_privileges;
} current, snapshot;

bool seccomp_is_on;

void seccomp_start(void) {
  current.forbids_new_privileges = raw_syscall(SYS_prctl, PR_GET_NO_NEW_PRIVS) == 1;
}

void seccomp_checkpoint(void) { snapshot = current; }

void seccomp_rewind(void) {
  current = snapshot;
  seccomp_is_on = current.filters > 0;
}

bool seccomp_forbids_new_privileges(void) { return current.forbids_new_privileges; }

long seccomp_forbid_new_privileges(const struct call *call) {
  if (call->arg[1] != 1 || call->arg[2] || call->arg[3] || call->arg[4]) return -EINVAL;
  current.forbids_new_privileges = true;
  return 0;
}

static int32_t severity(uint32_t answer) { return (int32_t)(answer & SECCOMP_RET_ACTION_FULL); }

// The lowest action wins, and among equals that of the newest filter.
static uint32_t consult_filters(const struct call *call) {
  struct seccomp_data data = {(int)call->number, AUDIT_ARCH_X86_64, target_frame.rip, {0}};
  for (size_t i = 0; i < COUNT_OF(data.args); i++) data.args[i] = call->arg[i];
  uint32_t answer = SECCOMP_RET_ALLOW;
  for (size_t i = current.filters; i-- > 0;) {
    uint32_t own = bpf_run(steps + starts[i], &data);
    if (severity(own) < severity(answer)) answer = own;
  }
  return answer;
}

bool seccomp_overrules(const struct call *call, long *result) {
  uint32_t answer = consult_filters(call);
  switch (answer & SECCOMP_RET_ACTION_FULL) {
    case SECCOMP_RET_ALLOW:
    case SECCOMP_RET_LOG: return false;
    case SECCOMP_RET_ERRNO:
      *result = -(long)min_size(answer & SECCOMP_RET_DATA, LARGEST_ERRNO);
      break;
    case SECCOMP_RET_TRACE:
    case SECCOMP_RET_USER_NOTIF: *result = -ENOSYS; break;
    case SECCOMP_RET_KILL_PROCESS:
      *result = run_has_snapshot() ? run_finish(SIGSYS) : CALL_NEEDS_INPUT;
      break;
    default: *result = run_bail(WHY_SIGNAL, "makes a call that its seccomp filter traps or kills");
  }
  return true;
}

static long add_filter(long description, bool is_for_all_threads) {
  if (threads.count > 1 && !is_for_all_threads)
    return run_bail(WHY_THREAD, "gives one of its threads a seccomp filter");
  struct sock_fprog program;
  if (host_copy(&program, (const void *)description, sizeof program)) return -EFAULT;
  if (program.len == 0 || program.len > BPF_MAXINSNS) return -EINVAL;
  if (!current.forbids_new_privileges && !credentials_have(CAP_SYS_ADMIN)) return -EACCES;
  size_t start = starts[current.filters];
  if (!steps) steps = zone_map(MOST_STEPS * sizeof *steps);
  if (!steps || current.filters == MOST_FILTERS || start + program.len > MOST_STEPS)
    return run_bail(WHY_QUOTA, "has more than %d steps of seccomp filters", MOST_STEPS);
  if (host_copy(steps + start, program.filter, program.len * sizeof *steps) ||
      !bpf_is_sound(steps + start, program.len))
    return run_bail(WHY_SETTING, "installs a seccomp filter that the kernel may refuse");
  starts[++current.filters] = start + program.len;
  seccomp_is_on = true;
  return 0;
}

static long bail(void) { return run_bail(WHY_SETTING, "uses a seccomp mode that is not emulated"); }

long seccomp_call(const struct call *call) {
  unsigned operation = call->arg[0], flags = call->arg[1];
  // libseccomp learns what the kernel knows from calls that must fail.
  bool is_probe = operation == SECCOMP_SET_MODE_STRICT ? flags || call->arg[2] : !call->arg[2];
  if (is_probe || operation == SECCOMP_GET_ACTION_AVAIL || operation == SECCOMP_GET_NOTIF_SIZES)
    return call_pass(call);
  if (operation != SECCOMP_SET_MODE_FILTER || flags & ~HARMLESS_FLAGS) return bail();
  return add_filter(call->arg[2], flags & SECCOMP_FILTER_FLAG_TSYNC);
}

long seccomp_set_mode(const struct call *call) {
  return call->arg[1] == SECCOMP_MODE_FILTER ? add_filter(call->arg[2], false) : bail();
}
