// A run's changes to the address space, and their undoing.
//
// The kernel makes every change, so addresses and errors are those of a plain fork. What the run
// maps is unmapped afterwards. Snapshot memory that is in its way is parked: moved aside whole,
// barrier and all, and moved back afterwards.
#pragma once

#include "rewind/os/ranges.h"

enum takeover {
  TAKE_PLACE,     // The contents are about to go.
  TAKE_MAPPING,   // The run gets the same mapping without its pages, as after MADV_DONTNEED.
  TAKE_CONTENTS,  // The run gets a copy. It keeps the protection that the snapshot had.
};

// Makes all snapshot memory in `range` the run's own. These four return false if the run must bail.
bool mappings_take_over(struct range range, enum takeover takeover);
// Before the run gives `range` this protection.
bool mappings_prepare_protection(struct range range, int protection);
// Has the rewind restore the protection of snapshot memory in `range`.
bool mappings_note_protection(struct range range);
// MADV_DONTNEED, but the barrier stays.
bool mappings_discard(struct range range);

// Whether the calls below, and those above on one range, are sure to find room in the records.
bool mappings_have_room(void);
void mappings_note_mapped(struct range range);
void mappings_note_unmapped(struct range range);

// The first part of `range` that the run has not mapped itself; empty if there is none.
struct range mappings_first_not_owned(struct range range);

// Whether the run has neither replaced nor protected any snapshot memory in `range`.
bool mappings_are_untouched(struct range range);

bool mappings_rewind(void);
