// The program break.
//
// Pages that a run adds to the heap stay resident for later runs, which spares them the faults.
// Above the break that the target sees they are inaccessible, so stray accesses still crash.
#pragma once

#include "base/call.h"
#include "rewind/os/ranges.h"

long heap_brk(const struct call *call);

void heap_checkpoint(void);
bool heap_rewind(void);

// After the rewind of a run that had page faults.
bool heap_follow_faults(void);

// Mapped here, but unmapped in a plain fork.
struct range heap_spare(void);

// Unmaps the spare pages if `range` has any. Returns false if it still has.
bool heap_clear_spare_from(struct range range);

// The run is about to change the mapping of `range` by other means than brk.
void heap_note_change(struct range range);
