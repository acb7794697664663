// The file OUT/NAME/profile, whose format docs/profile-mode.md describes and afl-profile reads.
#pragma once

#include "fuzz/report.h"

void profile_write(const struct report *report, FILE *stream);
