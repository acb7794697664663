// What a worker records for the profile.
#pragma once

#include <stdint.h>

#include "control.h"

void observe_call(long number, enum control_call_class class);

// Counts the bail that `run` describes. `number` is the system call, or -1.
void observe_bail(long number);

// Notes what has ended start-up, unless an earlier worker has. `number` is as above.
void observe_snapshot(enum control_snapshot_cause cause, long number);

// If the page holds a module's globals: notes the bytes in which it differs from `before`.
void observe_page(uintptr_t address, const uint8_t *before);
