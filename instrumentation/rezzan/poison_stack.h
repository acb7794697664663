// Poison in a stack variable ends with its frame, but the function's exit knows nothing of it.
//
// So the first poison flags the last token before the variable. A return erases that token, and a
// new frame writes it without the flag. Poison that is found without the flag before it is stale.
#pragma once

#include "rezzan/memory.h"

// The variable that holds `address`, in whole words; or an empty range.
struct range poison_variable_around(uintptr_t address);

bool poison_variable_is_flagged(struct range variable);
void poison_flag_variable(struct range variable);
