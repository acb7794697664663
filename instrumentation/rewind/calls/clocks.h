// Reading clocks and the use of resources. Each handler is named after its call.
#pragma once

#include "base/call.h"

long clocks_gettime(const struct call *call);
long clocks_getres(const struct call *call);
long clocks_gettimeofday(const struct call *call);
long clocks_time(const struct call *call);
long clocks_times(const struct call *call);
long clocks_getrusage(const struct call *call);
long clocks_sysinfo(const struct call *call);
