// The processor time that the target would have used in a fresh process: start-up's and this run's.
#pragma once

#include <sys/resource.h>

#include "base/nanoseconds.h"
#include "rewind/threads/thread.h"

void cpu_time_checkpoint(void);

// The next run starts from `so_far`, the worker's own usage.
void cpu_time_restart(const struct rusage *so_far);

// The kernel's counts, less those of earlier runs. No draw.
struct rusage cpu_time_usage(void);
int64_t cpu_time_peek(void);

// A draw. NULL stands for the process.
int64_t cpu_time_read(struct thread *thread);

// Whether `clock` counts processor time. If so, `*thread` is whose, and `*error` is 0, a negated
// errno or a verdict.
bool cpu_time_owns_clock(clockid_t clock, struct thread **thread, long *error);
