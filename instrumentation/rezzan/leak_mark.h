// Finds the blocks of a census that can be reached. Any word that points into a block keeps it
// alive. Callers hold the printer.
#pragma once

#include "rezzan/census.h"
#include "rezzan/memory.h"

// All blocks start as lost, but for those that are ignored and what they lead to. With
// `notes_holders`, the list of leak_holders.h is made anew, until mark_end_holders.
void mark_start(struct census *census, bool notes_holders);
void mark_end_holders(void);

// Follows the pointers in `range` to their ends.
void mark_from(struct range range);

// The same for memory that may have holes.
void mark_from_readable(struct range range);

// The same for a segment of a loaded file.
void mark_from_globals(struct range range);

// The same for the frames of an input that is over: they keep alive only what is older than it.
void mark_old_from(struct range range);

void mark_block(struct counted *block);

// Once none is left, the other roots need no look.
size_t mark_lost_count(void);

// Tells the lost blocks apart that another lost block points to.
void mark_indirect(void);
