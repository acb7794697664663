// Memory limits, such as afl-fuzz's -m. The worker maps more than a plain fork does, so the kernel
// may refuse it memory that the fork would get. That is for the fork to answer.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Whether there is a limit on address space or on data.
bool limits_bound_memory(void);

// After a request for `bytes` has failed: whether a plain fork might have had room.
bool limits_are_to_blame(size_t bytes);

long limits_bail(void);

// The kernel checks the stack's limit only when the stack grows, and earlier runs may have grown it
// further. That part is made inaccessible. Returns false if the run must bail.
bool limits_apply_to_stack(size_t bytes, uintptr_t stack_pointer);
// Returns false if the stack is now larger than the snapshot's limit of `bytes`.
bool limits_rewind_stack(size_t bytes);
