// Where the kernel will put a mapping. That depends only on the request and on which addresses are
// taken, so a run that has mapped and unmapped what an earlier one did gets the same answer.
#pragma once

#include "base/call.h"
#include "rewind/os/ranges.h"

void forecast_begin_run(void);
void forecast_note_change(struct range range, bool is_mapped);

// For an mmap that leaves the place to the kernel. Returns 0 if no run has made this one here.
uintptr_t forecast_address(const struct call *call);
// Comes before the change is noted.
void forecast_learn(const struct call *call, uintptr_t address);
