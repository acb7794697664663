#include "rewind/calls/timers.h"

#include <errno.h>
#include <signal.h>
#include <sys/time.h>
#include <time.h>

#include "base/bytes.h"
#include "base/syscall.h"
#include "rewind/run/run.h"
#include "rewind/calls/usage.h"
#include "rewind/os/os.h"
#include "vfs/host.h"

// The kernel never hands out an id twice in one process, so the target gets ours: the position
// here, which counts from 0 as in a fresh process.
struct timer {
  bool exists;
  bool counts_cpu_time;
  int kernel_id;
};

static struct timer timers[256];
static size_t timer_count;
static struct timer cpu_limit;
static bool has_intervals;

long timers_set_interval(const struct call *call) {
  has_intervals = true;
  run.may_have_signal = true;
  return call_pass(call);
}

long timers_create(const struct call *call) {
  int id = (int)timer_count, clock = (int)call->arg[0];
  struct sigevent by_default = {.sigev_value.sival_int = id, .sigev_signo = SIGALRM};
  if (timer_count == COUNT_OF(timers)) return run_bail(WHY_SIGNAL, "creates too many timers");
  struct timer *timer = &timers[id];
  long event = call->arg[1] ? call->arg[1] : (long)&by_default;
  long result = raw_syscall(SYS_timer_create, clock, event, &timer->kernel_id);
  if (result < 0) return result;
  timer->exists = true;
  timer->counts_cpu_time = usage_is_cpu_clock(clock);
  timer_count++;
  run.may_have_signal = true;
  return host_copy((void *)call->arg[2], &id, sizeof id) ? run_bail(WHY_SIGNAL, "passes a bad pointer") : 0;
}

long timers_use(const struct call *call) {
  size_t id = (unsigned)call->arg[0];
  if (id >= timer_count || !timers[id].exists) return -EINVAL;
  struct timer *timer = &timers[id];
  if (call->number == SYS_timer_settime && timer->counts_cpu_time && (call->arg[1] & TIMER_ABSTIME))
    return run_bail(WHY_SIGNAL, "sets a timer to an absolute CPU time");
  struct call real = *call;
  real.arg[0] = timer->kernel_id;
  timer->exists = call->number != SYS_timer_delete;
  return call_pass(&real);
}

static void delete_timer(struct timer *timer) {
  if (timer->exists) raw_syscall(SYS_timer_delete, timer->kernel_id);
  timer->exists = false;
}

// A SIGSYS that the target did not send itself makes the run bail.
bool timers_bail_at_cpu_time(uint64_t seconds) {
  const struct sigevent event = {.sigev_signo = SIGSYS};
  delete_timer(&cpu_limit);
  if (seconds > UINT32_MAX) return true;
  uint64_t allowed = seconds * NS_PER_SECOND, used = usage_cpu_ns();
  if (used >= allowed ||
      raw_syscall(SYS_timer_create, CLOCK_PROCESS_CPUTIME_ID, &event, &cpu_limit.kernel_id) < 0)
    return false;
  cpu_limit.exists = true;
  const struct itimerspec left = {.it_value = ns_to_timespec(allowed - used)};
  return raw_syscall(SYS_timer_settime, cpu_limit.kernel_id, 0, &left, NULL) == 0;
}

void timers_rewind(void) {
  delete_timer(&cpu_limit);
  while (timer_count > 0) delete_timer(&timers[--timer_count]);
  if (!has_intervals) return;
  const struct itimerval off = {0};
  for (int kind = ITIMER_REAL; kind <= ITIMER_PROF; kind++)
    raw_syscall(SYS_setitimer, kind, &off, NULL);
  has_intervals = false;
}
