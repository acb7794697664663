// The contract between the supervisor and the library that is preloaded into the engine.
#pragma once

#include <signal.h>

// Holds the supervisor's pid. The library takes it and its own LD_PRELOAD entry, which must be the
// first, out of the engine's environment.
#define ENGINE_HOOK_ENV "__REWIND_SUPERVISOR"

// Tells the supervisor that the engine is ending. The kernel sends it too if the engine is killed.
#define ENGINE_HOOK_SIGNAL SIGRTMIN
