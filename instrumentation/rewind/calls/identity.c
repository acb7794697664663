#include "rewind/calls/identity.h"

#include <errno.h>
#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/syscall.h"
#include "rewind/worker/gate.h"

#define FIRST_USER_NAMESPACE_INODE 0xeffffffdU

static struct {
  bool founded_group, founded_session;
  long priority;  // As the kernel's getpriority gives it, from 1 to 40; or 0 if unchanged.
} run;

void identity_rewind(void) { run = (__typeof__(run)){0}; }
bool identity_is_virtual(void) { return run.founded_group || run.priority; }

static long own_pid(void) { return raw_syscall(SYS_getpid); }
static long group(void) { return run.founded_group ? own_pid() : raw_syscall(SYS_getpgrp); }
static long session(void) { return run.founded_session ? own_pid() : raw_syscall(SYS_getsid, 0); }

bool identity_is_self(long pid) { return (int)pid == 0 || (int)pid == own_pid(); }
bool identity_is_own_group(long pid) { return run.founded_group && identity_is_self(-pid); }

bool identity_is_capable(int capability) {
  struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
  struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
  struct stat users = {0};
  raw_syscall(SYS_capget, &header, sets);
  return (sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability)) &&
         (raw_syscall(SYS_stat, "/proc/self/ns/user", &users) < 0 ||
          users.st_ino == FIRST_USER_NAMESPACE_INODE);
}

long identity_get_leader(const struct call *call) {
  if (call->number != SYS_getpgrp && !identity_is_self(call->arg[0])) return gate_pass(call);
  return call->number == SYS_getsid ? session() : group();
}

long identity_setsid(const struct call *call) {
  (void)call;
  if (group() == own_pid()) return -EPERM;
  run.founded_group = run.founded_session = true;
  return own_pid();
}

long identity_setpgid(const struct call *call) {
  if (!identity_is_self(call->arg[0]) || !identity_is_self(call->arg[1]))
    return gate_bail("moves a process to another's group");
  if (session() == own_pid()) return -EPERM;
  run.founded_group = true;
  return 0;
}

static bool may_raise_priority_to(long priority) {
  struct rlimit limit = {0};
  raw_syscall(SYS_getrlimit, RLIMIT_NICE, &limit);
  return (rlim_t)priority <= limit.rlim_cur || identity_is_capable(CAP_SYS_NICE);
}

long identity_priority(const struct call *call) {
  bool is_self = (int)call->arg[0] == PRIO_PROCESS && identity_is_self(call->arg[1]);
  if (!is_self && call->number == SYS_getpriority && !identity_is_virtual()) return gate_pass(call);
  if (!is_self) return gate_bail("uses the priority of other processes");
  long current = run.priority ? run.priority : raw_syscall(SYS_getpriority, PRIO_PROCESS, 0);
  if (call->number == SYS_getpriority) return current;
  int niceness = (int)call->arg[2];
  if (niceness < PRIO_MIN) niceness = PRIO_MIN;
  long wanted = niceness < PRIO_MAX ? PRIO_MAX - niceness : 1;
  if (wanted > current && !may_raise_priority_to(wanted)) return -EACCES;
  run.priority = wanted;
  return 0;
}

// Programs give up privileges that they rarely have under a fuzzer, which changes nothing.
long identity_set_ids(const struct call *call) {
  long number = call->number;
  bool sets_user = number == SYS_setuid || number == SYS_setreuid || number == SYS_setresuid;
  int count = 3, real = 0, effective = 0, saved = 0;
  if (number == SYS_setuid || number == SYS_setgid) count = 1;
  if (number == SYS_setreuid || number == SYS_setregid) count = 2;
  raw_syscall(sets_user ? SYS_getresuid : SYS_getresgid, &real, &effective, &saved);
  bool is_same = real == effective && real == saved;
  for (int i = 0; i < count; i++) is_same &= (int)call->arg[i] == real || (int)call->arg[i] == -1;
  return is_same ? gate_pass(call) : gate_bail("changes its user or group");
}
