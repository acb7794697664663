// The process's session, group, niceness and ids. The kernel would not let a worker go back on
// these, so it never hears of a change.
#pragma once

#include <stdbool.h>

#include "base/call.h"

void identity_rewind(void);
bool identity_is_virtual(void);

// 0 names the caller too.
bool identity_is_self(long pid);
// Whether kill's `pid` names a process group that the run has founded, and so is alone in.
bool identity_is_own_group(long pid);
// Whether the kernel would honour the capability for a setting of the whole system's.
bool identity_is_capable(int capability);

// getpgrp, getpgid and getsid.
long identity_get_leader(const struct call *call);
long identity_setsid(const struct call *call);
long identity_setpgid(const struct call *call);
// getpriority and setpriority.
long identity_priority(const struct call *call);
// setuid, setgid and their longer forms.
long identity_set_ids(const struct call *call);
