// The words in globals and blocks through which the last search reached the blocks that it left
// old. While each still points into its block, none of those is lost. Callers hold the lock.
#pragma once

#include "rezzan/census.h"

void holders_init(void);
void holders_forget(void);

// Does nothing once the list is full, which bounds the cost for each input.
void holders_add(uintptr_t word, const struct counted *block);

// Ask only if no old block has been freed since, because it may have held one of the words.
bool holders_have_changed(void);
