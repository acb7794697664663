// getrandom, from the run's seed.
#pragma once

#include "base/call.h"

long random_get(const struct call *call);
