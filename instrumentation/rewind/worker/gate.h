// The gate: every system call of the target's, from a patched site or a trap, arrives here.
//
// The gate runs on the runtime's stack and is never re-entered: signals wait until it is left.
#pragma once

#include <stdbool.h>
#include <stdnoreturn.h>

#include "base/call.h"

// Has the kernel trap all calls from outside this library. Returns NULL, or why it cannot.
const char *gate_close(bool use_vfs);

// The stock server's child code closes the engine's pipes, which the worker has moved away. Those
// calls succeed, and the snapshot follows them if `then_snapshot`.
void gate_expect_pipes_closed(bool then_snapshot);

// Handlers use this to bail. `reason` is a phrase for users, and must outlive the call.
long gate_bail(const char *reason);

// A handler's result for a call that the kernel should answer in the target's own context.
#define CALL_DIRECT (LONG_MIN + 2)

// Makes the call for real, from inside the gate. It must not block.
long gate_pass(const struct call *call);
