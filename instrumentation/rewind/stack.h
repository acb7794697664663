// The runtime's own stack. The server and the gate run on it, so that the dead part of the
// target's stack holds the same bytes in a worker as in a plain run.
#pragma once

#include <stdnoreturn.h>

// For code that a plain child runs on its way back to the target. In one place it takes one fault.
#define ON_WAY_OUT __attribute__((section("way_out"), noinline))

// Calls `function` on that stack. Returns, on the caller's, when it calls stack_leave.
void stack_enter(void (*function)(void));
noreturn void stack_leave(void);
