// The profile's section on how the time after profiling divides.
#pragma once

#include "fuzz/report.h"

void time_parts_write(const struct report *report, FILE *stream);
