#include "rewind/calls/identity.h"

#include <errno.h>
#include <linux/capability.h>
#include <linux/ioprio.h>
#include <sys/resource.h>

#include "base/syscall.h"
#include "rewind/calls/credentials.h"
#include "rewind/run/draws.h"
#include "rewind/run/run.h"
#include "rewind/threads/thread.h"

// The process's. Set-up stands for the stock server, which the engine has given a session.
static struct { bool leads_group, leads_session; } current = {true, true}, snapshot;

void identity_pass_fork(void) { current.leads_group = current.leads_session = false; }
void identity_checkpoint(void) { snapshot = current; }
void identity_rewind(void) { current = snapshot; }

static long group(void) { return current.leads_group ? run.pid : raw_syscall(SYS_getpgrp); }
static long session(void) { return current.leads_session ? run.pid : raw_syscall(SYS_getsid, 0); }

bool identity_is_self(long pid) { return (int)pid == run.pid || thread_find((int)pid); }
bool identity_is_own_group(long pid) { return current.leads_group && identity_is_self(-pid); }

long identity_get_pid(const struct call *call) {
  (void)call;
  return draws_pid();
}

long identity_pass(const struct call *call) {
  struct call real = *call;
  if (identity_is_self(call->arg[0])) real.arg[0] = run.real_pid;
  return call_pass(&real);
}

long identity_io_priority(const struct call *call) {
  struct call real = *call;
  if ((int)call->arg[0] == IOPRIO_WHO_PROCESS && identity_is_self(call->arg[1])) real.arg[1] = 0;
  return call_pass(&real);
}

long identity_get_leader(const struct call *call) {
  if (call->number != SYS_getpgrp && !identity_is_self(call->arg[0])) return call_pass(call);
  return call->number == SYS_getsid ? session() : group();
}

long identity_setsid(const struct call *call) {
  (void)call;
  if (current.leads_group) return -EPERM;
  current.leads_group = current.leads_session = true;
  return run.pid;
}

long identity_setpgid(const struct call *call) {
  if (!identity_is_self(call->arg[0]) || !identity_is_self(call->arg[1]))
    return run_bail(WHY_PROCESS, "moves a process to another's group");
  if (current.leads_session) return -EPERM;
  current.leads_group = true;
  return 0;
}

static bool may_raise_priority_to(long priority) {
  struct rlimit limit = {0};
  raw_syscall(SYS_getrlimit, RLIMIT_NICE, &limit);
  return (rlim_t)priority <= limit.rlim_cur || credentials_have(CAP_SYS_NICE);
}

long identity_priority(const struct call *call) {
  struct thread *thread = (int)call->arg[0] == PRIO_PROCESS ? thread_find((int)call->arg[1]) : NULL;
  if (!thread && call->number == SYS_getpriority && !current.leads_group &&
      !threads.current->settings.priority)
    return call_pass(call);
  if (!thread) return run_bail(WHY_PROCESS, "uses the priority of other processes");
  int *priority = &thread->settings.priority;
  long now = *priority ? *priority : raw_syscall(SYS_getpriority, PRIO_PROCESS, 0);
  if (call->number == SYS_getpriority) return now;
  int niceness = (int)call->arg[2];
  if (niceness < PRIO_MIN) niceness = PRIO_MIN;
  long wanted = niceness < PRIO_MAX ? PRIO_MAX - niceness : 1;
  if (wanted > now && !may_raise_priority_to(wanted)) return -EACCES;
  *priority = (int)wanted;
  return 0;
}
