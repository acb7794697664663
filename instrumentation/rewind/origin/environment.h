// The target's environment, read and edited without libc, which may be intercepted or not ready.
#pragma once

// The value of `name` among `variables`; NULL if it is not set.
char *environment_find(char **variables, const char *name);

// Leaves the environment as stock AFL++ gives it, so that programs the target starts run without
// us.
void environment_remove_ours(void);
