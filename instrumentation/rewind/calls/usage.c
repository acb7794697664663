#include "rewind/calls/usage.h"

#include <errno.h>
#include <sys/times.h>
#include <time.h>

#include "base/bytes.h"
#include "base/syscall.h"
#include "rewind/os/os.h"
#include "rewind/run/run.h"
#include "vfs/host.h"

enum { US_PER_SECOND = 1000000, US_PER_TICK = 10000, KIB_PER_PAGE = 4 };

// What the worker had used at the snapshot, and when the current run began.
static struct rusage at_snapshot, at_start;

void usage_checkpoint(void) {
  raw_syscall(SYS_getrusage, RUSAGE_THREAD, &at_snapshot);
  at_start = at_snapshot;
}

void usage_restart(const struct rusage *so_far) { at_start = *so_far; }

#define OF_EARLIER_RUNS(field) (at_start.field - at_snapshot.field)
#define TIME_OF_EARLIER_RUNS(field) (microseconds(at_start.field) - microseconds(at_snapshot.field))

// Negative ids name the CPU clock of a process or thread.
bool usage_is_cpu_clock(int clock) {
  return clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID || clock < 0;
}

static long microseconds(struct timeval time) { return time.tv_sec * US_PER_SECOND + time.tv_usec; }

static struct timeval less(struct timeval time, long excess_us) {
  long left = microseconds(time) - excess_us;
  if (left < 0) left = 0;
  return (struct timeval){left / US_PER_SECOND, left % US_PER_SECOND};
}

static struct rusage run_usage(void) {
  struct rusage usage = {0};
  raw_syscall(SYS_getrusage, RUSAGE_SELF, &usage);
  // The kernel's peak may be an earlier run's.
  long new_pages = usage.ru_minflt - at_start.ru_minflt;
  usage.ru_maxrss =
      (long)min_size(usage.ru_maxrss, at_snapshot.ru_maxrss + new_pages * KIB_PER_PAGE);
  usage.ru_utime = less(usage.ru_utime, TIME_OF_EARLIER_RUNS(ru_utime));
  usage.ru_stime = less(usage.ru_stime, TIME_OF_EARLIER_RUNS(ru_stime));
  usage.ru_minflt -= OF_EARLIER_RUNS(ru_minflt);
  usage.ru_majflt -= OF_EARLIER_RUNS(ru_majflt);
  usage.ru_inblock -= OF_EARLIER_RUNS(ru_inblock);
  usage.ru_oublock -= OF_EARLIER_RUNS(ru_oublock);
  usage.ru_nvcsw -= OF_EARLIER_RUNS(ru_nvcsw);
  usage.ru_nivcsw -= OF_EARLIER_RUNS(ru_nivcsw);
  return usage;
}

uint64_t usage_cpu_ns(void) {
  struct rusage usage = run_usage();
  return (microseconds(usage.ru_utime) + microseconds(usage.ru_stime)) * NS_PER_US;
}

long usage_getrusage(const struct call *call) {
  int who = (int)call->arg[0];
  if (!run_has_snapshot() || (who != RUSAGE_SELF && who != RUSAGE_THREAD))
    return call_pass(call);
  struct rusage usage = run_usage();
  return host_copy((void *)call->arg[1], &usage, sizeof usage) ? -EFAULT : 0;
}

long usage_times(const struct call *call) {
  struct rusage usage = run_usage();
  struct tms times = {.tms_utime = microseconds(usage.ru_utime) / US_PER_TICK,
                      .tms_stime = microseconds(usage.ru_stime) / US_PER_TICK};
  if (call->arg[0] && host_copy((void *)call->arg[0], &times, sizeof times)) return -EFAULT;
  return raw_syscall(SYS_times, NULL);
}

long usage_clock_gettime(const struct call *call) {
  struct timespec time = {0};
  if (!usage_is_cpu_clock((int)call->arg[0])) return call_pass(call);
  long result = raw_syscall(SYS_clock_gettime, call->arg[0], &time);
  if (result < 0) return result;
  uint64_t now = time.tv_sec * NS_PER_SECOND + time.tv_nsec;
  uint64_t then = (TIME_OF_EARLIER_RUNS(ru_utime) + TIME_OF_EARLIER_RUNS(ru_stime)) * NS_PER_US;
  time = ns_to_timespec(now - min_size(now, then));
  return host_copy((void *)call->arg[1], &time, sizeof time) ? -EFAULT : 0;
}
