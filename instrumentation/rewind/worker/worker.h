// The worker: a fork of the server that runs the target up to a snapshot, then runs an input,
// rewinds, and runs the next. None of this library's memory is rewound.
#pragma once

#include <stdbool.h>
#include <stdnoreturn.h>

#include "rewind/link.h"

// In the new process. The target's code runs next.
void worker_begin(struct link *link, enum start start, bool use_vfs);

bool worker_has_snapshot(void);
bool worker_uses_vfs(void);

// From inside the gate: every run will resume with gate_frame as it is now.
noreturn void worker_take_snapshot(void);

// The two ends of a run.
noreturn void worker_finish(int wait_status);
noreturn void worker_bail(void);

// The run goes on as a plain process.
void worker_release(void);

// Tells the server that this target cannot be rewound.
noreturn void worker_refuse(const char *reason);
