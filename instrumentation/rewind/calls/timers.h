// Interval timers and POSIX timers. A fork inherits none, so a rewind disarms them all.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/call.h"

// alarm and setitimer.
long timers_set_interval(const struct call *call);
long timers_create(const struct call *call);
// The calls that take the id of a POSIX timer.
long timers_use(const struct call *call);

// Stands in for RLIMIT_CPU, which would count earlier runs too. Returns false if the run must bail.
bool timers_bail_at_cpu_time(uint64_t seconds);

void timers_rewind(void);
