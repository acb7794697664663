// CPU time and other usage. Each run counts on from the snapshot, as if no other had come between.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>

#include "base/call.h"

void usage_checkpoint(void);

// `so_far` is what the worker has used up to the end of a run.
void usage_restart(const struct rusage *so_far);

bool usage_is_cpu_clock(int clock);

// What the CPU clock of a fresh process would read now.
uint64_t usage_cpu_ns(void);

long usage_getrusage(const struct call *call);
long usage_times(const struct call *call);
long usage_clock_gettime(const struct call *call);
