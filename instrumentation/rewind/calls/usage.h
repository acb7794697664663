// CPU time and other usage. A fresh process counts from zero, so each run does too.
#pragma once

#include <stdbool.h>
#include <sys/resource.h>

#include "base/call.h"

// `so_far` is what the worker has used up to the end of a run.
void usage_restart(const struct rusage *so_far);

bool usage_is_cpu_clock(int clock);

long usage_getrusage(const struct call *call);
long usage_times(const struct call *call);
long usage_clock_gettime(const struct call *call);
