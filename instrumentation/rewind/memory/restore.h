// Putting one page back. These use vector registers, so they are for use between runs only.
// They write only the blocks that differ, and return whether there were any.
#pragma once

#include <stdbool.h>

// Picks the routines that suit the processor. Safe at any time.
void restore_choose_routines(void);

extern bool (*restore_copy)(void *page, const void *pristine);
extern bool (*restore_zeros)(void *page);
bool restore_is_zero(const void *page);
