// ASan's shadow memory. It spans terabytes, but a run can only write the shadow of memory that was
// mapped, so only those windows are scanned. Without ASan there is no shadow and no window.
#pragma once

#include "rewind/os/ranges.h"

bool shadow_holds(struct range range);

void shadow_checkpoint(void);

// The run has mapped `range`.
void shadow_note_mapping(struct range range);
void shadow_forget_run(void);

// Returns false if some window is unknown, or as soon as `visit` does.
bool shadow_visit_windows(bool (*visit)(struct range window));
