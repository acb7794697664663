// Erasing the tokens of frames that were left without returning.
//
// Erasing too much only loses detection, while a token left behind is a false alarm in waiting.
#pragma once

#include <stdint.h>

// All of the range is readable.
void stack_erase(uintptr_t low, uintptr_t high);

// Everything below `high` on the known stack that holds it.
void stack_erase_below(uintptr_t high);
