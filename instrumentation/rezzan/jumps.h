// The halves of swapcontext that are written in C. See context.S.
#pragma once

#include <ucontext.h>

#include "rezzan/memory.h"

// Returns libc's swapcontext, and sets `own` to the coroutine that is being left.
void *jumps_before_swap(const ucontext_t *saved, const ucontext_t *context, struct range *own);

// Returns `result`.
int jumps_after_swap(int result, struct range own);
