// The target's environment, read and edited without libc, which may be intercepted or not ready.
#pragma once

// NULL if the variable is not set.
const char *environment_get(const char *name);

// Leaves the environment as stock AFL++ gives it, so that programs the target starts run without
// us.
void environment_remove_ours(void);
