// The signals that the kernel really delivers to a worker: traps of system calls, faults, ticks,
// and the server's request to stop. All arrive on a stack of the runtime's own and are never
// blocked, whatever the target does with its signals.
#pragma once

#include <stdbool.h>

// Comes after signals_start. Returns false if memory is short.
bool delivery_start(void);
