// Our files in OUT/NAME.
#pragma once

#include "fuzz/report.h"

// Replaces the file `name` in one step with what `fill` writes. On failure the old file stays, and
// the user is told once for each spell of failures.
void output_replace(const struct report *report, const char *name,
                    void (*fill)(const struct report *, FILE *));

// Names the cause if the disk of the output folder is full; the engine reports only a short write.
void output_explain_full_disk(const struct campaign *campaign);
