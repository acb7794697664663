// Set-up, and the stock fork server as a worker meets it.
//
// The target's copy of AFL++'s runtime shakes hands with the engine, reads a request, forks, and in
// the child closes its pipes. A worker lets that code run, whichever release it is from, because it
// leaves its marks on the process. It reads the replies that the real stock server got, its writes
// go nowhere, and its fork returns 0 in the same process.
#pragma once

#include "worker_link.h"

// Puts stand-ins where the engine's pipes were. Returns NULL, or why it cannot.
const char *stock_fork_prepare(const struct link_launch *launch);

// Runs the target until it has closed the pipes in the child. If it returns false, `run` says why.
bool stock_fork_reach(void);
