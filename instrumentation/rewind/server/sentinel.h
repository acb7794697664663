// The sentinel: an idle process whose pid the engine is given for rewound runs.
//
// On a timeout the engine kills that pid alone and waits for one status. The sentinel's death tells
// the server, which ends whichever process is running the input: the worker, or a rerun.
#pragma once

#include <stdbool.h>

// Between runs: makes sure that a live sentinel exists. Returns false if none can be started.
bool sentinel_prepare(void);

int sentinel_pid(void);
bool sentinel_is_alive(void);

// The engine may have signalled it, so it counts as dead even if it has yet to die.
void sentinel_condemn(void);
