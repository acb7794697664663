#include "rewind/calls/credentials.h"

#include <errno.h>
#include <linux/capability.h>
#include <linux/securebits.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "base/syscall.h"
#include "rewind/run/run.h"
#include "rewind/threads/thread.h"
#include "vfs/host.h"
#include "vfs/vfs.h"

#define FIRST_USER_NAMESPACE_INODE 0xeffffffdU
#define UNCHANGED UINT32_MAX
#define BIT(capability) (1UL << (capability))

enum { MOST_GROUPS = 1024 };

// The file system's id always follows the effective one, because setfsuid bails.
struct ids {
  uint32_t real, effective, saved;
};

struct credentials {
  struct ids user, group;
  uint64_t effective, permitted, inheritable, bounding, ambient;
  int secure_bits;
  bool is_dumpable;
  unsigned id_calls;
  struct call last_id_call;
  long last_id_result;
  size_t group_count;
  gid_t groups[MOST_GROUPS];
};

static struct credentials current, snapshot;  // The process's.
static bool is_changed;                       // By this run.
static uint64_t known_capabilities;
static bool is_in_first_namespace;

static void read_capabilities(void) {
  struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
  struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
  raw_syscall(SYS_capget, &header, sets);
  current.effective = (uint64_t)sets[1].effective << 32 | sets[0].effective;
  current.permitted = (uint64_t)sets[1].permitted << 32 | sets[0].permitted;
  current.inheritable = (uint64_t)sets[1].inheritable << 32 | sets[0].inheritable;
  for (long i = 0, has; i < 64 && (has = raw_syscall(SYS_prctl, PR_CAPBSET_READ, i)) >= 0; i++) {
    known_capabilities |= BIT(i);
    current.bounding |= (uint64_t)has << i;
    if (current.inheritable & BIT(i) &&
        raw_syscall(SYS_prctl, PR_CAP_AMBIENT, PR_CAP_AMBIENT_IS_SET, i) == 1)
      current.ambient |= BIT(i);
  }
}

bool credentials_start(void) {
  struct ids *user = &current.user, *group = &current.group;
  struct stat users = {0};
  raw_syscall(SYS_getresuid, &user->real, &user->effective, &user->saved);
  raw_syscall(SYS_getresgid, &group->real, &group->effective, &group->saved);
  read_capabilities();
  current.secure_bits = (int)raw_syscall(SYS_prctl, PR_GET_SECUREBITS);
  current.is_dumpable = raw_syscall(SYS_prctl, PR_GET_DUMPABLE) == 1;
  is_in_first_namespace = raw_syscall(SYS_stat, "/proc/self/ns/user", &users) < 0 ||
                          users.st_ino == FIRST_USER_NAMESPACE_INODE;
  current.group_count = raw_syscall(SYS_getgroups, MOST_GROUPS, current.groups);
  return current.group_count <= MOST_GROUPS;
}

void credentials_checkpoint(void) {
  snapshot = current;
  is_changed = false;
}

void credentials_rewind(void) {
  if (is_changed) current = snapshot;
  is_changed = false;
}

static bool may(int capability) { return current.effective & BIT(capability); }

bool credentials_have(int capability) { return may(capability) && is_in_first_namespace; }

static long announce_change(void) {
  is_changed = true;
  vfs_set_credentials(&(struct vfs_credentials){
      .user = current.user.effective,
      .group = current.group.effective,
      .real_user = current.user.real,
      .real_group = current.group.real,
      .groups = current.groups,
      .group_count = current.group_count,
      .capabilities = current.effective,
  });
  return 0;
}

// Only the VFS can check permissions for another user, and only the kernel knows which ids a user
// namespace has.
static bool can_change(void) { return run.uses_vfs && is_in_first_namespace; }

static long bail(void) { return run_bail(WHY_SETTING, "changes its user, groups or capabilities"); }

uid_t credentials_real_user(void) { return current.user.real; }

long credentials_get_ids(const struct call *call) {
  switch (call->number) {
    case SYS_getuid: return current.user.real;
    case SYS_geteuid: return current.user.effective;
    case SYS_getgid: return current.group.real;
    case SYS_getegid: return current.group.effective;
    default: break;
  }
  const struct ids *ids = call->number == SYS_getresuid ? &current.user : &current.group;
  const uint32_t values[] = {ids->real, ids->effective, ids->saved};
  for (size_t i = 0; i < COUNT_OF(values); i++)
    if (host_copy((void *)call->arg[i], &values[i], sizeof *values)) return -EFAULT;
  return 0;
}

static bool holds(struct ids ids, uint32_t id) {
  return id == UNCHANGED || id == ids.real || id == ids.effective || id == ids.saved;
}

static uint32_t either(uint32_t id, uint32_t old) { return id == UNCHANGED ? old : id; }

// These three turn `ids` into what the call asks for, and return whether it may do that without
// privileges.
static bool ask_for_one(struct ids *ids, uint32_t id, bool is_privileged) {
  bool is_allowed = id == ids->real || id == ids->saved;
  ids->effective = id;
  if (is_privileged) ids->real = ids->saved = id;
  return is_allowed;
}

static bool ask_for_two(struct ids *ids, uint32_t real, uint32_t effective) {
  struct ids old = *ids;
  ids->real = either(real, old.real);
  ids->effective = either(effective, old.effective);
  if (real != UNCHANGED || (effective != UNCHANGED && effective != old.real))
    ids->saved = ids->effective;
  return (ids->real == old.real || ids->real == old.effective) && holds(old, effective);
}

static bool ask_for_three(struct ids *ids, const long *given) {
  struct ids old = *ids;
  *ids = (struct ids){either(given[0], old.real), either(given[1], old.effective),
                      either(given[2], old.saved)};
  return holds(old, ids->real) && holds(old, ids->effective) && holds(old, ids->saved);
}

// See "Effect of user ID changes on capabilities" in capabilities(7).
static void follow_user(struct ids old, struct ids new) {
  if (current.secure_bits & SECBIT_NO_SETUID_FIXUP) return;
  if (holds(old, 0) && !holds(new, 0)) {
    if (!(current.secure_bits & SECBIT_KEEP_CAPS)) current.permitted = current.effective = 0;
    current.ambient = 0;
  }
  if (!old.effective != !new.effective) current.effective = new.effective ? 0 : current.permitted;
}

static long set_ids(const struct call *call) {
  long number = call->number;
  bool sets_user = number == SYS_setuid || number == SYS_setreuid || number == SYS_setresuid;
  bool is_privileged = may(sets_user ? CAP_SETUID : CAP_SETGID), is_allowed;
  struct ids *ids = sets_user ? &current.user : &current.group, wanted = *ids;
  if (number == SYS_setuid || number == SYS_setgid) {
    if ((uint32_t)call->arg[0] == UNCHANGED) return -EINVAL;
    is_allowed = ask_for_one(&wanted, call->arg[0], is_privileged);
  } else if (number == SYS_setreuid || number == SYS_setregid) {
    is_allowed = ask_for_two(&wanted, call->arg[0], call->arg[1]);
  } else {
    is_allowed = ask_for_three(&wanted, call->arg);
  }
  if (bytes_equal(&wanted, ids, sizeof wanted) && is_allowed) return 0;
  if (!can_change()) return bail();
  if (!is_allowed && !is_privileged) return -EPERM;
  if (sets_user) follow_user(*ids, wanted);
  if (wanted.effective != ids->effective) current.is_dumpable = false;
  *ids = wanted;
  return announce_change();
}

// The kernel keeps ids for each thread, so libc has every thread repeat the call. Here they share
// theirs, and a repeat must not use the privileges that the first call has gained.
long credentials_set_ids(const struct call *call) {
  unsigned *made = &threads.current->settings.id_calls;
  const struct call *last = &current.last_id_call;
  bool is_repeat = *made != current.id_calls && call->number == last->number &&
                   bytes_equal(call->arg, last->arg, 3 * sizeof *call->arg);
  if (!is_repeat) {
    current.last_id_result = set_ids(call);
    current.last_id_call = *call;
    current.id_calls++;
    is_changed = true;
  }
  *made = current.id_calls;
  return current.last_id_result;
}

long credentials_get_groups(const struct call *call) {
  int room = (int)call->arg[0], count = (int)current.group_count;
  if (room < 0 || (room && room < count)) return -EINVAL;
  size_t bytes = room ? count * sizeof(gid_t) : 0;
  return host_copy((void *)call->arg[1], current.groups, bytes) ? -EFAULT : count;
}

long credentials_set_groups(const struct call *call) {
  gid_t given[MOST_GROUPS];
  size_t count = (unsigned)call->arg[0];
  if (!may(CAP_SETGID)) return -EPERM;
  if (!can_change() || count > MOST_GROUPS) return bail();
  if (host_copy(given, (const void *)call->arg[1], count * sizeof *given)) return -EFAULT;
  for (size_t i = 0; i < count; i++)
    if (given[i] == UNCHANGED) return -EINVAL;
  // The kernel keeps them sorted.
  for (size_t i = 0; i < count; i++) {
    size_t place = i;
    for (; place > 0 && current.groups[place - 1] > given[i]; place--)
      current.groups[place] = current.groups[place - 1];
    current.groups[place] = given[i];
  }
  current.group_count = count;
  return announce_change();
}

// Returns how many sets of 32 bits the header announces, or 0 if the kernel has to judge it.
static size_t set_count(long address, bool may_name_others) {
  struct __user_cap_header_struct header;
  if (host_copy(&header, (const void *)address, sizeof header)) return 0;
  const struct thread *thread = thread_find(header.pid);
  if (may_name_others ? !thread && header.pid != run.pid : thread != threads.current) return 0;
  if (header.version == _LINUX_CAPABILITY_VERSION_1) return 1;
  bool is_wide = header.version == _LINUX_CAPABILITY_VERSION_2 ||
                 header.version == _LINUX_CAPABILITY_VERSION_3;
  return is_wide ? 2 : 0;
}

long credentials_get_capabilities(const struct call *call) {
  struct __user_cap_data_struct sets[2];
  size_t count = set_count(call->arg[0], true);
  if (!count || !call->arg[1]) return call_pass(call);
  for (size_t i = 0; i < count; i++)
    sets[i] = (struct __user_cap_data_struct){
        current.effective >> 32 * i, current.permitted >> 32 * i, current.inheritable >> 32 * i};
  return host_copy((void *)call->arg[1], sets, count * sizeof *sets) ? -EFAULT : 0;
}

static uint64_t join(uint32_t low, uint32_t high) {
  return ((uint64_t)high << 32 | low) & known_capabilities;
}

long credentials_set_capabilities(const struct call *call) {
  struct __user_cap_data_struct sets[2] = {0};
  size_t count = set_count(call->arg[0], false);
  if (!count || !run.uses_vfs) return bail();
  if (host_copy(sets, (const void *)call->arg[1], count * sizeof *sets)) return -EFAULT;
  uint64_t effective = join(sets[0].effective, sets[1].effective);
  uint64_t permitted = join(sets[0].permitted, sets[1].permitted);
  uint64_t inheritable = join(sets[0].inheritable, sets[1].inheritable);
  uint64_t obtainable = current.bounding & (may(CAP_SETPCAP) ? UINT64_MAX : current.permitted);
  if (inheritable & ~(current.inheritable | obtainable) || permitted & ~current.permitted ||
      effective & ~permitted)
    return -EPERM;
  current.effective = effective;
  current.permitted = permitted;
  current.inheritable = inheritable;
  current.ambient &= permitted & inheritable;
  return announce_change();
}

static uint64_t capability_bit(long number) {
  return (unsigned long)number < 64 ? BIT(number) & known_capabilities : 0;
}

static long use_ambient_set(const long *arg) {
  uint64_t bit = capability_bit(arg[2]);
  if (arg[3] || arg[4] || (arg[1] == PR_CAP_AMBIENT_CLEAR_ALL ? arg[2] : !bit)) return -EINVAL;
  switch (arg[1]) {
    case PR_CAP_AMBIENT_IS_SET: return (current.ambient & bit) != 0;
    case PR_CAP_AMBIENT_CLEAR_ALL: current.ambient = 0; return 0;
    case PR_CAP_AMBIENT_LOWER: current.ambient &= ~bit; return 0;
    case PR_CAP_AMBIENT_RAISE: break;
    default: return -EINVAL;
  }
  if (!(current.permitted & current.inheritable & bit) ||
      current.secure_bits & SECBIT_NO_CAP_AMBIENT_RAISE)
    return -EPERM;
  current.ambient |= bit;
  return 0;
}

static long drop_from_bounding_set(uint64_t bit) {
  if (!may(CAP_SETPCAP)) return -EPERM;
  current.bounding &= ~bit;
  return bit ? 0 : -EINVAL;
}

static long keep_capabilities(long keep) {
  if ((unsigned long)keep > 1) return -EINVAL;
  if (current.secure_bits & SECBIT_KEEP_CAPS_LOCKED) return -EPERM;
  current.secure_bits = (current.secure_bits & ~SECBIT_KEEP_CAPS) | (keep ? SECBIT_KEEP_CAPS : 0);
  return 0;
}

static long set_dumpable(long is_dumpable) {
  if ((unsigned long)is_dumpable > 1) return -EINVAL;
  current.is_dumpable = is_dumpable;
  return 0;
}

bool credentials_control(const struct call *call, long *result) {
  uint64_t bit = capability_bit(call->arg[1]);
  switch ((int)call->arg[0]) {
    case PR_GET_SECUREBITS: *result = current.secure_bits; return true;
    case PR_GET_KEEPCAPS: *result = (current.secure_bits & SECBIT_KEEP_CAPS) != 0; return true;
    case PR_GET_DUMPABLE: *result = current.is_dumpable; return true;
    case PR_CAPBSET_READ: *result = bit ? (current.bounding & bit) != 0 : -EINVAL; return true;
    case PR_CAPBSET_DROP: *result = drop_from_bounding_set(bit); break;
    case PR_CAP_AMBIENT: *result = use_ambient_set(call->arg); break;
    case PR_SET_KEEPCAPS: *result = keep_capabilities(call->arg[1]); break;
    case PR_SET_DUMPABLE: *result = set_dumpable(call->arg[1]); break;
    default: return false;
  }
  is_changed = true;
  return true;
}
