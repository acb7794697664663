// The process's pid, session, group and niceness. The kernel would not let a worker go back on
// these, so it never hears of a change.
#pragma once

#include <stdbool.h>

#include "base/call.h"

// A child of the stock server leads nothing, whatever that server has founded.
void identity_pass_fork(void);
void identity_checkpoint(void);
void identity_rewind(void);

// 0 and the id of a thread name the caller too.
bool identity_is_self(long pid);
// Whether kill's `pid` names a process group that the target has founded, and so is alone in.
bool identity_is_own_group(long pid);

long identity_get_pid(const struct call *call);
// getpgrp, getpgid and getsid.
long identity_get_leader(const struct call *call);
long identity_setsid(const struct call *call);
long identity_setpgid(const struct call *call);
// getpriority and setpriority.
long identity_priority(const struct call *call);

// Passes a call whose first argument is a pid, which the kernel may know under another number.
long identity_pass(const struct call *call);
long identity_io_priority(const struct call *call);
