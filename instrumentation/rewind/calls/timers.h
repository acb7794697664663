// Setting and reading timers. Each handler is named after its call.
#pragma once

#include <stdint.h>

#include "base/call.h"

long timers_alarm(const struct call *call);
long timers_setitimer(const struct call *call);
long timers_getitimer(const struct call *call);

long timers_timer_create(const struct call *call);
long timers_timer_settime(const struct call *call);
long timers_timer_gettime(const struct call *call);
long timers_timer_getoverrun(const struct call *call);
long timers_timer_delete(const struct call *call);

// The kernel would count all runs against RLIMIT_CPU, so a run bails when it gets there itself.
void timers_bail_at_cpu_time(uint64_t seconds);
