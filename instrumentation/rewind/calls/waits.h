// Calls in which a single thread can only wait for time to pass, or for a signal.
#pragma once

#include "base/call.h"

long waits_directly(const struct call *call);
long waits_futex(const struct call *call);
