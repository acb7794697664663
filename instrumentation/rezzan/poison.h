// Memory that the program itself has declared forbidden, as pools and containers do.
//
// Checks only see marks, so a poisoned word is covered: by a token, or from its first forbidden
// byte on by marks. Its real bytes are kept aside (poison_map.h) and come back with the
// unpoisoning. As with ASan, the allowed bytes of a word always come before its forbidden ones.
//
// A record counts only while its cover is in place: unchecked code may overwrite it.
#pragma once

#include "rezzan/poison_map.h"

// Does nothing to redzones, and to memory that cannot be written or is shared with other processes.
void poison_cover(struct range range, enum poison_kind kind);
void poison_lift(struct range range);

// For memory whose contents no longer matter.
void poison_forget(struct range range);

// Covers the first page of the range for which that was put off, so that a query finds it.
void poison_catch_up(struct range range);

// Returns whether `address` had poison from a frame that is gone, which is now erased.
bool poison_erase_stale(uintptr_t address);

// What an access to a poisoned address is called, or NULL.
const char *poison_error_at(uintptr_t address);

// A memmove on the real bytes.
void poison_copy_through(char *to, const char *from, size_t bytes);
