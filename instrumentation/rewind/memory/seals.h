// ReZZan's way to forbid a freed block without writing to it: guard regions, from Linux 6.13.
//
// A guard drops its page, so only pages that were zero at the snapshot get one. Pages that runs
// write are left out too, since each run would have to fault them in again.
#pragma once

#include "rewind/os/ranges.h"

// Seals as much of the end of `range` as pays, and returns where that begins. The range is snapshot
// memory that is anonymous, writable, and not changed by the run.
uintptr_t seals_cover_end(struct range range);

// The program has put guards in snapshot memory, which a rewind must not remove.
void seals_note_foreign_guard(void);

bool seals_rewind(void);
// After a run with page faults.
void seals_forget(void);
