// The runtime's own stack. The origin, the worker and the gate run on it, so that the dead part of
// the target's stack holds the same bytes in a worker as in a plain run.
#pragma once

#include <stdnoreturn.h>

// Calls `function` on that stack. Returns, on the caller's, when it calls stack_leave.
void stack_enter(void (*function)(void));
noreturn void stack_leave(void);

// Where the stack pointer can rest on the way to stack_leave.
extern __attribute__((visibility("hidden"))) char stack_spare[];
