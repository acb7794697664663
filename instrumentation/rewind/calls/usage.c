#include "rewind/calls/usage.h"

#include <errno.h>
#include <sys/times.h>
#include <time.h>

#include "base/bytes.h"
#include "base/syscall.h"
#include "rewind/os.h"
#include "rewind/worker/gate.h"
#include "vfs/host.h"

enum { NS_PER_US = 1000, US_PER_SECOND = 1000000, US_PER_TICK = 10000 };

static struct rusage base;
static long first_peak_kib;

void usage_restart(const struct rusage *so_far) {
  base = *so_far;
  if (!first_peak_kib) first_peak_kib = base.ru_maxrss;
}

// Negative ids name the CPU clock of a process or thread.
bool usage_is_cpu_clock(int clock) {
  return clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID || clock < 0;
}

static long microseconds(struct timeval time) { return time.tv_sec * US_PER_SECOND + time.tv_usec; }

static struct timeval since(struct timeval now, struct timeval then) {
  long passed = microseconds(now) - microseconds(then);
  if (passed < 0) passed = 0;
  return (struct timeval){passed / US_PER_SECOND, passed % US_PER_SECOND};
}

static struct rusage run_usage(void) {
  struct rusage usage = {0};
  raw_syscall(SYS_getrusage, RUSAGE_SELF, &usage);
  usage.ru_utime = since(usage.ru_utime, base.ru_utime);
  usage.ru_stime = since(usage.ru_stime, base.ru_stime);
  usage.ru_minflt -= base.ru_minflt;
  usage.ru_majflt -= base.ru_majflt;
  usage.ru_inblock -= base.ru_inblock;
  usage.ru_oublock -= base.ru_oublock;
  usage.ru_nvcsw -= base.ru_nvcsw;
  usage.ru_nivcsw -= base.ru_nivcsw;
  // The kernel's peak may be an earlier run's.
  long peak_kib = first_peak_kib + usage.ru_minflt * (long)(PAGE_BYTES / 1024);
  if (first_peak_kib && peak_kib < usage.ru_maxrss) usage.ru_maxrss = peak_kib;
  return usage;
}

long usage_getrusage(const struct call *call) {
  int who = (int)call->arg[0];
  if (who != RUSAGE_SELF && who != RUSAGE_THREAD) return gate_pass(call);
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
  if (!usage_is_cpu_clock((int)call->arg[0])) return gate_pass(call);
  long result = raw_syscall(SYS_clock_gettime, call->arg[0], &time);
  if (result < 0) return result;
  uint64_t now = time.tv_sec * NS_PER_SECOND + time.tv_nsec;
  uint64_t then = (microseconds(base.ru_utime) + microseconds(base.ru_stime)) * NS_PER_US;
  uint64_t passed = now - min_size(now, then);
  time = (struct timespec){(time_t)(passed / NS_PER_SECOND), (long)(passed % NS_PER_SECOND)};
  return host_copy((void *)call->arg[1], &time, sizeof time) ? -EFAULT : 0;
}
