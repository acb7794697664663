// Processes, signals, and what the kernel tells about itself.

#include <linux/capability.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/msg.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/sysinfo.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wordexp.h>

#include "rezzan/intercept/table.h"

static size_t capability_bytes(cap_user_header_t header) {
  bool is_old =
      access_is_readable(header, sizeof *header) && header->version == _LINUX_CAPABILITY_VERSION_1;
  return (is_old ? 1 : 2) * sizeof(struct __user_cap_data_struct);
}

static size_t shared_status_bytes(int command) {
  switch (command) {
    case IPC_STAT:
    case SHM_STAT:
    case SHM_STAT_ANY: return sizeof(struct shmid_ds);
    case IPC_INFO: return sizeof(struct shminfo);
    case SHM_INFO: return sizeof(struct shm_info);
    default: return 0;
  }
}

// clang-format off
CHECKED(pid_t, wait, (int *status), (status), FILLS(status))
CHECKED(pid_t, waitpid, (pid_t pid, int *status, int flags), (pid, status, flags), FILLS(status))
CHECKED(int, waitid, (idtype_t type, id_t id, siginfo_t *info, int flags), (type, id, info, flags),
        FILLS(info))
CHECKED(pid_t, wait3, (int *status, int flags, struct rusage *used), (status, flags, used),
        FILLS(status); FILLS(used))
CHECKED(pid_t, wait4, (pid_t pid, int *status, int flags, struct rusage *used),
        (pid, status, flags, used), FILLS(status); FILLS(used))

#define SPAWNS(name)                                                                               \
  CHECKED(int, name,                                                                               \
          (pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,                \
           const posix_spawnattr_t *attributes, char *const words[], char *const variables[]),     \
          (pid, path, actions, attributes, words, variables),                                      \
          PATH(path); READS(actions); READS(attributes); check_offered_strings(words);             \
          check_offered_strings(variables); FILLS(pid))

SPAWNS(posix_spawn)
SPAWNS(posix_spawnp)
CHECKED(int, wordexp, (const char *text, wordexp_t *words, int flags), (text, words, flags),
        STRING(text); UPDATES(words))

CHECKED(int, sigemptyset, (sigset_t *set), (set), UPDATES(set))
CHECKED(int, sigfillset, (sigset_t *set), (set), UPDATES(set))
CHECKED(int, sigpending, (sigset_t *set), (set), UPDATES(set))
CHECKED(int, sigandset, (sigset_t *set, const sigset_t *left, const sigset_t *right),
        (set, left, right), READS(left); READS(right); UPDATES(set))
CHECKED(int, sigorset, (sigset_t *set, const sigset_t *left, const sigset_t *right),
        (set, left, right), READS(left); READS(right); UPDATES(set))
CHECKED(int, sigprocmask, (int how, const sigset_t *set, sigset_t *old), (how, set, old),
        READS(set); UPDATES(old))
CHECKED(int, pthread_sigmask, (int how, const sigset_t *set, sigset_t *old), (how, set, old),
        READS(set); UPDATES(old))
CHECKED(int, sigwait, (const sigset_t *set, int *number), (set, number), READS(set); FILLS(number))
CHECKED(int, sigwaitinfo, (const sigset_t *set, siginfo_t *info), (set, info),
        READS(set); FILLS(info))
CHECKED(int, sigtimedwait, (const sigset_t *set, siginfo_t *info, const struct timespec *timeout),
        (set, info, timeout), READS(set); READS(timeout); FILLS(info))

CHECKED(int, uname, (struct utsname *names), (names), FILLS(names))
CHECKED(int, sysinfo, (struct sysinfo *info), (info), FILLS(info))
CHECKED(int, getloadavg, (double loads[], int count), (loads, count), STORES(loads, count))
CHECKED(int, sched_getparam, (pid_t pid, struct sched_param *priority), (pid, priority),
        FILLS(priority))
CHECKED(int, sched_getaffinity, (pid_t pid, size_t size, cpu_set_t *set), (pid, size, set),
        check_offered(set, size, ACCESS_WRITE))
CHECKED(int, mincore, (void *start, size_t size, unsigned char *pages), (start, size, pages),
        size_t count = round_up(size, PAGE_BYTES) / PAGE_BYTES; STORES(pages, count);
        if (landing_is_diverted(&pages_output.landing)) size = min_size(size, count * PAGE_BYTES))

CHECKED(int, getresuid, (uid_t *real, uid_t *effective, uid_t *saved), (real, effective, saved),
        UPDATES(real); UPDATES(effective); UPDATES(saved))
CHECKED(int, getresgid, (gid_t *real, gid_t *effective, gid_t *saved), (real, effective, saved),
        UPDATES(real); UPDATES(effective); UPDATES(saved))
CHECKED(int, getgroups, (int count, gid_t groups[]), (count, groups), STORES(groups, count))
CHECKED(int, capget, (cap_user_header_t header, cap_user_data_t sets), (header, sets),
        READS(header); FILLS_BYTES(sets, capability_bytes(header)))
CHECKED(int, capset, (cap_user_header_t header, cap_user_data_t sets), (header, sets),
        READS(header); check_offered(sets, capability_bytes(header), ACCESS_READ))

CHECKED(int, shmctl, (int id, int command, struct shmid_ds *status), (id, command, status),
        if (command == IPC_SET) READS(status); FILLS_BYTES(status, shared_status_bytes(command)))
// clang-format on

// A message starts with its type, which its size leaves out.

INTERCEPTOR(int, msgsnd, int queue, const void *message, size_t size, int flags) {
  int result = REAL(msgsnd)(queue, message, size, flags);
  if (result == 0) check_read(message, sizeof(long) + size);
  return result;
}

INTERCEPTOR(ssize_t, msgrcv, int queue, void *message, size_t size, long type, int flags) {
  struct landing landing = landing_open(message, (long)size < 0 ? 0 : sizeof(long) + size);
  if (landing_is_diverted(&landing)) size = landing.size - sizeof(long);
  ssize_t result = REAL(msgrcv)(queue, landing.start, size, type, flags);
  LANDING_CLOSE(&landing, result < 0 ? 0 : sizeof(long) + result);
  return result;
}

static size_t traced_bytes(enum __ptrace_request request) {
  switch (request) {
    case PTRACE_GETREGS:
    case PTRACE_SETREGS: return sizeof(struct user_regs_struct);
    case PTRACE_GETFPREGS:
    case PTRACE_SETFPREGS: return sizeof(struct user_fpregs_struct);
    case PTRACE_GETSIGINFO:
    case PTRACE_SETSIGINFO: return sizeof(siginfo_t);
    case PTRACE_GETREGSET:
    case PTRACE_SETREGSET: return sizeof(struct iovec);
    case PTRACE_GETEVENTMSG: return sizeof(long);
    default: return 0;
  }
}

INTERCEPTOR(long, ptrace, enum __ptrace_request request, ...) {
  va_list arguments;
  va_start(arguments, request);
  pid_t pid = va_arg(arguments, pid_t);
  void *address = va_arg(arguments, void *), *data = va_arg(arguments, void *);
  va_end(arguments);
  bool sets = request == PTRACE_SETREGS || request == PTRACE_SETFPREGS ||
              request == PTRACE_SETSIGINFO || request == PTRACE_SETREGSET;
  enum access_type type = sets ? ACCESS_READ : ACCESS_WRITE;
  check_offered(data, traced_bytes(request), type);

  // The kernel shortens the vector of a register set to what it used.
  const struct iovec *set = data;
  bool has_set = (request == PTRACE_GETREGSET || request == PTRACE_SETREGSET) &&
                 access_is_readable(set, sizeof *set);
  size_t room = has_set ? access_room(set->iov_base, set->iov_len) : 0;
  long result = REAL(ptrace)(request, pid, address, data);
  if (has_set && result == 0) check_against_room(set->iov_base, set->iov_len, room, type);
  return result;
}
