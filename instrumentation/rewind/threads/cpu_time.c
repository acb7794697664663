#include "rewind/threads/cpu_time.h"

#include <errno.h>

#include "base/bytes.h"
#include "base/syscall.h"
#include "rewind/run/draws.h"
#include "rewind/run/run.h"

// A negative clock id holds the complement of a process's or thread's id above these bits.
enum { CLOCK_KIND_MASK = 3, CLOCK_OF_THREAD = 4, CLOCK_ID_SHIFT = 3, KIB_PER_PAGE = 4 };

// What the worker had used at the snapshot, and when the current run began.
static struct rusage at_snapshot, at_start;
static int64_t shown, shown_at_snapshot;

void cpu_time_checkpoint(void) {
  raw_syscall(SYS_getrusage, RUSAGE_THREAD, &at_snapshot);
  at_start = at_snapshot;
  shown_at_snapshot = shown;
}

void cpu_time_restart(const struct rusage *so_far) {
  at_start = *so_far;
  shown = shown_at_snapshot;
}

static int64_t used_ns(const struct rusage *usage) {
  return timeval_to_ns(usage->ru_utime) + timeval_to_ns(usage->ru_stime);
}

#define OF_EARLIER_RUNS(field) (at_start.field - at_snapshot.field)

struct rusage cpu_time_usage(void) {
  struct rusage usage = {0};
  raw_syscall(SYS_getrusage, RUSAGE_SELF, &usage);
  // The kernel's peak may be an earlier run's.
  long new_pages = usage.ru_minflt - at_start.ru_minflt;
  if (run.phase == PHASE_RUN)
    usage.ru_maxrss =
        (long)min_size(usage.ru_maxrss, at_snapshot.ru_maxrss + new_pages * KIB_PER_PAGE);
  usage.ru_minflt -= OF_EARLIER_RUNS(ru_minflt);
  usage.ru_majflt -= OF_EARLIER_RUNS(ru_majflt);
  usage.ru_inblock -= OF_EARLIER_RUNS(ru_inblock);
  usage.ru_oublock -= OF_EARLIER_RUNS(ru_oublock);
  usage.ru_nvcsw -= OF_EARLIER_RUNS(ru_nvcsw);
  usage.ru_nivcsw -= OF_EARLIER_RUNS(ru_nivcsw);
  return usage;
}

int64_t cpu_time_peek(void) {
  struct timespec time = {0};
  raw_syscall(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &time);
  return ns_until(timespec_to_ns(time), used_ns(&at_start) - used_ns(&at_snapshot));
}

static int64_t show(int64_t *last, int64_t live) {
  int64_t drawn = draws_reading(live);
  return *last = drawn > *last ? drawn : *last;
}

// A switch of threads is timed by the wall clock, which is cheaper. The main thread has the rest.
int64_t cpu_time_read(struct thread *thread) {
  int64_t total = cpu_time_peek();
  if (!thread) return show(&shown, total);
  thread_count_cpu_time();
  bool is_main = thread->id == run.pid;
  return show(&thread->cpu_shown_ns,
              is_main ? total - threads.others_cpu_ns : ns_min(thread->cpu_ns, total));
}

bool cpu_time_owns_clock(clockid_t clock, struct thread **thread, long *error) {
  *thread = clock == CLOCK_THREAD_CPUTIME_ID ? threads.current : NULL;
  *error = 0;
  if (clock >= 0) return clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID;
  int id = ~(clock >> CLOCK_ID_SHIFT);
  if ((clock & CLOCK_KIND_MASK) == CLOCK_KIND_MASK)
    *error = run_bail(WHY_DEVICE, "uses the clock of a device");
  else if (clock & CLOCK_OF_THREAD)
    *error = (*thread = thread_find(id)) ? 0 : -EINVAL;
  else if (id && id != run.pid)
    *error = run_bail(WHY_PROCESS, "uses another process's clock");
  return true;
}
