// Tokens that nobody could erase in time, and that are erased when a check finds them.
#pragma once

#include "rezzan/clone.h"
#include "rezzan/poison.h"

// Returns whether it is worth looking at `forbidden` again.
static inline bool stale_erase_at(uintptr_t forbidden) {
  return (poison_is_used && poison_erase_stale(forbidden)) || clone_erase_stack_at(forbidden);
}
