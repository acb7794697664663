#include "rewind/calls/clocks.h"

#include <sys/sysinfo.h>
#include <sys/times.h>

#include "base/syscall.h"
#include "rewind/calls/arguments.h"
#include "rewind/clock/clock.h"
#include "rewind/run/draws.h"
#include "rewind/run/run.h"
#include "rewind/threads/cpu_time.h"

#define NS_PER_TICK (10 * NS_PER_MS)

long clocks_gettime(const struct call *call) {
  clockid_t clock = (clockid_t)call->arg[0];
  struct thread *thread;
  long error;
  if (!draws_are_allowed()) return CALL_NEEDS_INPUT;
  bool is_cpu_time = cpu_time_owns_clock(clock, &thread, &error);
  if (error) return error;
  if (!is_cpu_time && !clock_is_of_the_run(clock)) return -EINVAL;
  struct timespec time = ns_to_timespec(is_cpu_time ? cpu_time_read(thread) : clock_read(clock));
  return result_write(call->arg[1], &time, sizeof time);
}

long clocks_getres(const struct call *call) {
  clockid_t clock = (clockid_t)call->arg[0];
  struct thread *thread;
  struct timespec resolution = {0};
  long error;
  if (cpu_time_owns_clock(clock, &thread, &error)) clock = CLOCK_THREAD_CPUTIME_ID;
  if (!error) error = raw_syscall(SYS_clock_getres, clock, &resolution);
  return error ? error : result_offer(call->arg[1], &resolution, sizeof resolution);
}

long clocks_gettimeofday(const struct call *call) {
  if (!draws_are_allowed()) return CALL_NEEDS_INPUT;
  if (call->arg[1]) {
    struct timezone zone = {0};
    raw_syscall(SYS_gettimeofday, NULL, &zone);
    long error = result_write(call->arg[1], &zone, sizeof zone);
    if (error) return error;
  }
  struct timeval time = ns_to_timeval(clock_read(CLOCK_REALTIME));
  return result_offer(call->arg[0], &time, sizeof time);
}

long clocks_time(const struct call *call) {
  if (!draws_are_allowed()) return CALL_NEEDS_INPUT;
  time_t now = clock_read(CLOCK_REALTIME) / NS_PER_SECOND;
  long error = result_offer(call->arg[0], &now, sizeof now);
  return error ? error : now;
}

// The kernel only estimates how the time divides, so all of it counts as the user's.
long clocks_times(const struct call *call) {
  if (!draws_are_allowed()) return CALL_NEEDS_INPUT;
  const struct tms times = {.tms_utime = cpu_time_read(NULL) / NS_PER_TICK};
  long error = result_offer(call->arg[0], &times, sizeof times);
  return error ? error : clock_read(CLOCK_MONOTONIC) / NS_PER_TICK;
}

// This is read to measure and not to seed, so it never ends start-up.
long clocks_getrusage(const struct call *call) {
  int who = (int)call->arg[0];
  if (who != RUSAGE_SELF && who != RUSAGE_THREAD && who != RUSAGE_CHILDREN) return -EINVAL;
  struct rusage usage = {0};
  if (who != RUSAGE_CHILDREN) {
    usage = cpu_time_usage();
    usage.ru_utime = ns_to_timeval(cpu_time_read(who == RUSAGE_SELF ? NULL : threads.current));
    usage.ru_stime = (struct timeval){0};
  }
  return result_write(call->arg[1], &usage, sizeof usage);
}

// Most callers want the size of memory, which is no reason to end start-up or to count a draw.
long clocks_sysinfo(const struct call *call) {
  struct sysinfo info = {0};
  raw_syscall(SYS_sysinfo, &info);
  info.uptime = (clock_last_read(CLOCK_BOOTTIME) - 1) / NS_PER_SECOND + 1;
  return result_write(call->arg[0], &info, sizeof info);
}
