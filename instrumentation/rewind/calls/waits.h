// Calls that wait for time or for another thread. Each handler is named after its call.
#pragma once

#include "base/call.h"

long waits_nanosleep(const struct call *call);
long waits_clock_nanosleep(const struct call *call);
long waits_sched_yield(const struct call *call);
long waits_futex(const struct call *call);
