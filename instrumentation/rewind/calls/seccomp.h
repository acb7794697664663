// The target's seccomp filters. A real one would bind the runtime too, and could never be removed,
// so the gate interprets them.
#pragma once

#include <stdbool.h>

#include "base/call.h"

extern bool seccomp_is_on;

// Whether the filters keep the call from being made. If so `result` is its result or a verdict.
bool seccomp_overrules(const struct call *call, long *result);

// seccomp, and the same through prctl.
long seccomp_call(const struct call *call);
long seccomp_set_mode(const struct call *call);

// PR_SET_NO_NEW_PRIVS is what lets a process without privileges add a filter.
long seccomp_forbid_new_privileges(const struct call *call);
bool seccomp_forbids_new_privileges(void);

void seccomp_start(void);
void seccomp_checkpoint(void);
void seccomp_rewind(void);
