#include "rewind/calls/signals.h"

#include <sys/resource.h>
#include <sys/wait.h>

#include "base/nanoseconds.h"
#include "base/syscall.h"
#include "rewind/calls/arguments.h"
#include "rewind/calls/credentials.h"
#include "rewind/calls/fork.h"
#include "rewind/calls/identity.h"
#include "rewind/calls/process.h"
#include "rewind/run/draws.h"
#include "rewind/run/run.h"
#include "rewind/signals/handlers.h"
#include "rewind/signals/timers.h"
#include "rewind/threads/blocking.h"

// The kernel drops any other flag.
#define KNOWN_FLAGS                                                                  \
  (SA_NOCLDSTOP | SA_NOCLDWAIT | SA_SIGINFO | SA_ONSTACK | SA_RESTART | SA_NODEFER | \
   SA_RESETHAND | SA_RESTORER | 0x800UL)

static bool is_signal(int number) { return number >= 1 && number <= LAST_SIGNAL; }

static long read_set(uint64_t *set, long from, size_t bytes) {
  if (bytes != sizeof *set) return -EINVAL;
  if (argument_read(set, from, sizeof *set)) return -EFAULT;
  *set &= ~UNSTOPPABLE;
  return 0;
}

long signals_sigaction(const struct call *call) {
  int number = (int)call->arg[0];
  long given = call->arg[1];
  struct action action;
  if (call->arg[3] != sizeof action.mask) return -EINVAL;
  if (given && argument_read(&action, given, sizeof action)) return -EFAULT;
  if (!is_signal(number) || (given && (UNSTOPPABLE & SIGNAL_BIT(number)))) return -EINVAL;
  struct action before = *signals_action(number);
  if (given) {
    action.flags &= KNOWN_FLAGS;
    action.mask &= ~UNSTOPPABLE;
    signals_set_action(number, action);
  }
  return result_offer(call->arg[2], &before, sizeof before);
}

long signals_sigprocmask(const struct call *call) {
  int how = (int)call->arg[0];
  uint64_t *mask = &threads.current->signals.mask, before = *mask, given;
  if (call->arg[3] != sizeof given) return -EINVAL;
  if (call->arg[1]) {
    if (read_set(&given, call->arg[1], sizeof given)) return -EFAULT;
    if (how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK) return -EINVAL;
    *mask = how == SIG_BLOCK ? before | given : how == SIG_UNBLOCK ? before & ~given : given;
  }
  return result_offer(call->arg[2], &before, sizeof before);
}

long signals_sigaltstack(const struct call *call) {
  stack_t given, before;
  if (call->arg[0] && argument_read(&given, call->arg[0], sizeof given)) return -EFAULT;
  long error = handlers_exchange_stack(call->arg[0] ? &given : NULL, &before);
  return error ? error : result_offer(call->arg[1], &before, sizeof before);
}

long signals_sigreturn(const struct call *call) {
  (void)call;
  return handlers_leave();
}

long signals_sigpending(const struct call *call) {
  uint64_t pending = signals_pending_for(threads.current) & threads.current->signals.mask;
  if ((size_t)call->arg[1] > sizeof pending) return -EINVAL;
  return result_write(call->arg[0], &pending, call->arg[1]);
}

static long block_under(uint64_t mask, int64_t timeout, long if_timed_out) {
  long result = block_quietly(timeout, if_timed_out, -EINTR);
  if (result != CALL_BLOCKED) return result;
  threads.current->wait.has_mask = true;
  threads.current->wait.mask = mask;
  return result;
}

// Like the kernel, this unblocks the awaited signals, so that one for the process chooses this
// thread.
long signals_sigtimedwait(const struct call *call) {
  struct thread_signals *own = &threads.current->signals;
  struct timespec timeout = {0};
  uint64_t wanted;
  siginfo_t info;
  long error = read_set(&wanted, call->arg[0], call->arg[3]);
  if (error) return error;
  if (call->arg[2] && argument_read(&timeout, call->arg[2], sizeof timeout)) return -EFAULT;
  if (!timespec_is_valid(timeout)) return -EINVAL;
  if (signals_take(wanted, &info))
    return result_offer(call->arg[1], &info, sizeof info) ? -EFAULT : info.si_signo;
  own->awaited = wanted;
  error = block_under(own->mask & ~wanted, call->arg[2] ? timespec_to_ns(timeout) : WAIT_FOREVER,
                      -EAGAIN);
  if (!own->has_wait_mask && error != CALL_BLOCKED) own->awaited = 0;
  return error;
}

long signals_sigsuspend(const struct call *call) {
  uint64_t mask;
  long error = read_set(&mask, call->arg[0], call->arg[1]);
  return error ? error : block_under(mask, WAIT_FOREVER, 0);
}

long signals_pause(const struct call *call) {
  (void)call;
  return block_quietly(WAIT_FOREVER, 0, -EINTR);
}

static siginfo_t describe_own(int number, int code) {
  siginfo_t info = {.si_signo = number, .si_code = code};
  info.si_pid = run.pid;
  info.si_uid = credentials_real_user();
  return info;
}

long signals_check_limit(void) {
  return process_is_at_limit(RLIMIT_SIGPENDING, signals_pending_count() + timers_posix_count())
             ? run_bail(WHY_SETTING, "reaches RLIMIT_SIGPENDING")
             : 0;
}

static long send(struct thread *thread, const siginfo_t *info) {
  if (!is_signal(info->si_signo)) return info->si_signo ? -EINVAL : 0;
  // This is how an iteration of a harness's loop ends.
  if (info->si_signo == SIGSTOP && run.is_persistent)
    return run_has_snapshot() ? run_finish(W_STOPCODE(SIGSTOP)) : CALL_NEEDS_INPUT;
  long verdict = signals_check_limit();
  if (verdict) return verdict;
  return signals_send(thread, info) ? 0 : signals_bail_on_full_queue();
}

static long send_elsewhere(const struct call *call, int id, int number) {
  if (fork_has_left(id)) return 0;
  if (thread_id_is_virtual(id)) return -ESRCH;
  // With a peer only init and the parent exist, and not the process that a stale pid file names.
  if (run.has_peer) return id == 1 || id == raw_syscall(SYS_getppid) ? 0 : -ESRCH;
  return is_signal(number) ? run_bail(WHY_PROCESS, "signals another process") : call_pass(call);
}

long signals_kill(const struct call *call) {
  bool names_both = call->number == SYS_tgkill || call->number == SYS_rt_tgsigqueueinfo;
  bool names_thread = names_both || call->number == SYS_tkill;
  bool has_info = call->number == SYS_rt_sigqueueinfo || call->number == SYS_rt_tgsigqueueinfo;
  const long *arg = call->arg + names_both;
  int id = (int)arg[0], number = (int)arg[1];
  siginfo_t info = describe_own(number, names_thread ? SI_TKILL : SI_USER);
  if (has_info && argument_read(&info, arg[2], KEPT_INFO_BYTES)) return -EFAULT;
  info.si_signo = number;
  if (names_thread && (id <= 0 || (int)call->arg[0] <= 0)) return -EINVAL;
  if (has_info && (info.si_code >= 0 || info.si_code == SI_TKILL) && id != threads.current->id)
    return -EPERM;
  if (names_both && (int)call->arg[0] != run.pid) return send_elsewhere(call, id, number);
  struct thread *thread = id ? thread_find(id) : NULL;
  bool is_process = id == run.pid || (!has_info && identity_is_own_group(id));
  if (!thread && !is_process) return names_both ? -ESRCH : send_elsewhere(call, id, number);
  draws_excuse_pid(1 + names_both);
  // A main thread that has ended is there until the process ends, and takes no signal.
  if (names_thread && !thread) return 0;
  return send(names_thread ? thread : NULL, &info);
}

void host_raise(int signal_number) {
  siginfo_t info = describe_own(signal_number, SI_USER);
  if (!signals_send(threads.current, &info)) run_abandon(WHY_QUOTA, "has too many signals pending");
}

void host_signal_io(void) {
  siginfo_t info = {.si_signo = SIGIO, .si_code = SI_KERNEL};
  if (!signals_send(NULL, &info)) run_abandon(WHY_QUOTA, "has too many signals pending");
}

uint64_t host_pending_signals(void) { return signals_pending_for(threads.current); }

bool host_take_signal(uint64_t wanted, siginfo_t *info) { return signals_take(wanted, info); }
