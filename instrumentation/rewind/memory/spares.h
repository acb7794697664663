// Anonymous mappings that runs make again and again, such as large blocks and threads' stacks.
//
// Their pages stay resident, which saves each run the faults, and the scan that follows any fault.
// While a plain fork would have nothing there they are inaccessible, and they are cleared as a run
// opens them. Before any other use, the kernel is brought to what the run believes.
#pragma once

#include "base/call.h"
#include "rewind/os/ranges.h"

void spares_checkpoint(void);

// Makes an mmap that leaves the place to the kernel.
long spares_map(const struct call *call);

// Each of these does the whole of a call if `range` is all lent, and otherwise returns false.
bool spares_protect(struct range range, int protection);
bool spares_guard(struct range range);
bool spares_unmap(struct range range);
bool spares_replace_by_reservation(struct range range);

// Whether the run has mapped all of `range`, and may leave its pages to later runs.
bool spares_are_lent(struct range range);
// Whether `address` is mapped here, but not in a plain fork.
bool spares_lie_idle_at(uintptr_t address);

// Afterwards the kernel has in `range` what it has in a plain fork.
void spares_release(struct range range);
// Before a call for which the kernel chooses addresses.
void spares_release_idle(void);
// Releases all, and keeps no more in this run.
void spares_stop(void);
// The same for all later runs. Returns whether this one has been given an earlier run's pages,
// which are resident, and may be in several of the kernel's mappings.
bool spares_forbid(void);

// Takes back what was lent. It goes before the run's other mappings are removed.
void spares_rewind(void);
// After that, once the run's page faults are counted.
void spares_end_run(bool had_faults);
