// What the program has done to its mappings, as far as the runtime must know before it reads or
// writes the program's memory unasked.
#pragma once

#include "rezzan/memory.h"

// Whether the program may have made pages unreadable that hold blocks or globals.
extern bool mappings_have_holes __attribute__((visibility("hidden")));

// For the interceptors.
void mappings_note_new(struct range range, int flags);
void mappings_before_removal(struct range range);
void mappings_before_protection(struct range range, int protection);

// Whether a word can be changed, and without showing in a file or another process.
bool mappings_is_private_and_writable(uintptr_t word);
