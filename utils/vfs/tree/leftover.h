// Files that a plain fork has left behind, such as the lock of one that crashed.
//
// A program that finds one may clear it up and leave without looking at its input. Under stock
// AFL++ that costs one input. A removal in the overlay would cost every input until the next plain
// fork, so the run bails, and the file really goes.
#pragma once

#include "tree/entry.h"

// Comes before the name is changed.
void leftover_note_change(struct entry *entry, const struct inode *replacement);

// At the end of a run. Bails if it, or start-up, has removed such a file for good.
long leftover_check(const struct call *unused);
