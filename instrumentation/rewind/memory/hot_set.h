// The hot set: every page that has been written since the barrier went up, with its bytes at the
// snapshot. A written page never faults again, so it may leave the set only with a new barrier:
// its own, by being discarded, or everyone's, through a new keeper.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// These four return false if there is no room.
bool hot_set_start(void);
// Gets the page's bytes from the keeper, unless it is in the set.
bool hot_set_add(uintptr_t address);
// Adds a page with the bytes that it has now, for good.
bool hot_set_pin(uintptr_t address);
// The kernel keeps the thread's rseq area up to date, so those bytes are never put back.
bool hot_set_pin_rseq(void);

void hot_set_clear(void);
size_t hot_set_size(void);
bool hot_set_has(uintptr_t address);
void hot_set_visit(void (*visit)(uintptr_t address, const uint8_t *pristine));

// Puts back every page, and sheds those that have gone cold.
void hot_set_restore(void);

// Whether cold pages that cannot be discarded have cost more than a new keeper would.
bool hot_set_wants_new_barrier(void);
