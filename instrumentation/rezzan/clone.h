// The stacks that children of clone use in our memory. A child can end anywhere, by _exit, exec or
// a signal, so its tokens are erased when somebody else runs into them.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Returns whether `address` was on such a stack, which is now clean.
bool clone_erase_stack_at(uintptr_t address);
