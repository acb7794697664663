#include "rewind/calls/timers.h"

#include <sys/time.h>

#include "rewind/calls/arguments.h"
#include "rewind/calls/signals.h"
#include "rewind/clock/clock.h"
#include "rewind/run/draws.h"
#include "rewind/run/run.h"
#include "rewind/signals/timers.h"
#include "rewind/threads/cpu_time.h"

long timers_alarm(const struct call *call) {
  if (!draws_are_allowed()) return CALL_NEEDS_INPUT;
  struct timer *timer = timers_fixed(ITIMER_REAL);
  struct timespec left = timer_setting(timer).it_value;
  timer_set(timer, &(struct itimerspec){.it_value.tv_sec = (unsigned)call->arg[0]}, false);
  // It rounds to the nearest second, but never to none.
  return left.tv_sec + (left.tv_nsec >= NS_PER_SECOND / 2 || (!left.tv_sec && left.tv_nsec));
}

// A timer that is about to expire is not shown as off.
static struct itimerval interval_setting(struct timer *timer) {
  struct itimerspec setting = timer_setting(timer);
  int64_t left = timespec_to_ns(setting.it_value);
  return (struct itimerval){ns_to_timeval(timespec_to_ns(setting.it_interval)),
                            ns_to_timeval(left && left < NS_PER_US ? NS_PER_US : left)};
}

static struct timespec from_timeval(struct timeval time) {
  bool is_valid = time.tv_usec >= 0 && time.tv_usec < NS_PER_SECOND / NS_PER_US;
  return (struct timespec){time.tv_sec, is_valid ? time.tv_usec * NS_PER_US : -1};
}

long timers_setitimer(const struct call *call) {
  unsigned which = call->arg[0];
  struct itimerval given = {0}, before = {0};
  if (!draws_are_allowed()) return CALL_NEEDS_INPUT;
  if (call->arg[1] && argument_read(&given, call->arg[1], sizeof given)) return -EFAULT;
  const struct itimerspec setting = {from_timeval(given.it_interval), from_timeval(given.it_value)};
  if (which > ITIMER_PROF || !countdown_setting_is_valid(&setting)) return -EINVAL;
  struct timer *timer = timers_fixed((int)which);
  if (call->arg[2]) before = interval_setting(timer);
  timer_set(timer, &setting, false);
  return result_offer(call->arg[2], &before, sizeof before);
}

long timers_getitimer(const struct call *call) {
  unsigned which = call->arg[0];
  if (which > ITIMER_PROF) return -EINVAL;
  struct itimerval setting = interval_setting(timers_fixed((int)which));
  return result_write(call->arg[1], &setting, sizeof setting);
}

static long choose_clock(struct timer *timer, clockid_t clock) {
  struct thread *thread;
  long error;
  if (cpu_time_owns_clock(clock, &thread, &error)) {
    timer->clock = CLOCK_PROCESS_CPUTIME_ID;
    timer->is_of_one_thread = thread != NULL;
    bool is_one_of_many = !error && thread && threads.created;
    return is_one_of_many ? run_bail(WHY_THREAD, "times the processor use of one thread") : error;
  }
  timer->clock = clock;
  switch (clock) {
    case CLOCK_MONOTONIC_RAW:
    case CLOCK_REALTIME_COARSE:
    case CLOCK_MONOTONIC_COARSE: return -EOPNOTSUPP;
    case CLOCK_REALTIME_ALARM:
    case CLOCK_BOOTTIME_ALARM: return run_bail(WHY_CALL, "makes a timer that wakes the machine");
    default: return clock_is_of_the_run(clock) ? 0 : -EINVAL;
  }
}

// SIGEV_THREAD is libc's business; to the kernel it is a signal.
static long choose_signal(struct timer *timer, const struct sigevent *event) {
  int how = event->sigev_notify;
  timer->value = event->sigev_value;
  if (how == SIGEV_NONE) return 0;
  timer->signal = event->sigev_signo;
  if (how == SIGEV_THREAD_ID) {
    timer->thread_id = event->_sigev_un._tid;
    if (!timer->thread_id || !thread_find(timer->thread_id)) return -EINVAL;
  } else if (how != SIGEV_SIGNAL && how != SIGEV_THREAD) {
    return -EINVAL;
  }
  return timer->signal >= 1 && timer->signal <= LAST_SIGNAL ? 0 : -EINVAL;
}

long timers_timer_create(const struct call *call) {
  struct sigevent event = {.sigev_signo = SIGALRM};
  struct timer plan = {0};
  if (call->arg[1] && argument_read(&event, call->arg[1], sizeof event)) return -EFAULT;
  long error = choose_clock(&plan, (clockid_t)call->arg[0]);
  if (!error) error = signals_check_limit();
  if (error) return error;
  struct timer *timer = timers_create();
  if (!timer) return run_bail(WHY_QUOTA, "has more than %d timers", MOST_POSIX_TIMERS);
  plan.id = timer->id;
  if (!call->arg[1]) event.sigev_value.sival_int = plan.id;
  error = choose_signal(&plan, &event);
  if (!error) error = result_write(call->arg[2], &plan.id, sizeof plan.id);
  *timer = plan;
  if (error) timers_delete(timer);
  return error;
}

long timers_timer_settime(const struct call *call) {
  struct itimerspec setting, before = {0};
  if (!draws_are_allowed()) return CALL_NEEDS_INPUT;
  if (!call->arg[2]) return -EINVAL;
  if (argument_read(&setting, call->arg[2], sizeof setting)) return -EFAULT;
  struct timer *timer = timers_find((int)call->arg[0]);
  if (!timer || !countdown_setting_is_valid(&setting)) return -EINVAL;
  if (call->arg[3]) before = timer_setting(timer);
  signals_drop_of_timer(timer->id);
  timer_set(timer, &setting, call->arg[1] & TIMER_ABSTIME);
  return result_offer(call->arg[3], &before, sizeof before);
}

long timers_timer_gettime(const struct call *call) {
  struct timer *timer = timers_find((int)call->arg[0]);
  if (!timer) return -EINVAL;
  struct itimerspec setting = timer_setting(timer);
  return result_write(call->arg[1], &setting, sizeof setting);
}

long timers_timer_getoverrun(const struct call *call) {
  const struct timer *timer = timers_find((int)call->arg[0]);
  return timer ? timer_overrun(timer) : -EINVAL;
}

long timers_timer_delete(const struct call *call) {
  struct timer *timer = timers_find((int)call->arg[0]);
  if (!timer) return -EINVAL;
  timers_delete(timer);
  return 0;
}

void timers_bail_at_cpu_time(uint64_t seconds) {
  struct itimerspec setting = {0};
  if (seconds <= UINT32_MAX) setting.it_value = (struct timespec){(time_t)seconds, 1};
  timer_set(timers_fixed(TIMER_OF_CPU_LIMIT), &setting, true);
}
