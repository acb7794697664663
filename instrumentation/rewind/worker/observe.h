// What a worker records for the profile.
#pragma once

#include <stdint.h>

#include "control.h"

void observe_call(long number, enum control_call_class class);

// `number` is the system call, or -1.
void observe_bail(long number, const char *reason);

// If the page holds a module's globals: notes the bytes in which it differs from `before`.
void observe_page(uintptr_t address, const uint8_t *before);
