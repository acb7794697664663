// Files left to the kernel, for a worker without the VFS. What a run does to descriptors, the
// working directory and the umask is undone. What it does to the disk stays, as after a plain run.
#pragma once

#include <stdbool.h>

#include "base/call.h"

// Returns NULL, or why the descriptors cannot be tracked.
const char *descriptors_start(void);

bool descriptors_handle(long syscall_number);
long descriptors_call(const struct call *call);

// For mmap: returns `fd`, or a verdict.
long descriptors_to_map(int fd, int flags);

// Whether the run may have done something that a rerun would notice.
bool descriptors_changed_outside(void);

// Returns false if something could not be put back.
bool descriptors_rewind(void);
