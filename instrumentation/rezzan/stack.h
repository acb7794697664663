// Erasing the tokens of frames that were left without returning.
//
// Erasing too much only loses detection, while a token left behind is a false alarm in waiting.
#pragma once

#include "rezzan/memory.h"

// All of the range is readable.
void stack_erase(uintptr_t low, uintptr_t high);

// Upwards, as long as memory is readable. Returns how far it came.
uintptr_t stack_erase_readable(uintptr_t low, uintptr_t high);

// Downwards, as long as memory is mapped. For a stack of which most was never touched.
void stack_erase_used(struct range stack);

// Everything below `high` on the stack that holds it.
void stack_erase_below(uintptr_t high);
