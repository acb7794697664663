// The target's users, groups and capabilities. A worker could not take back a real change, and its
// keeper and its files need the privileges that it began with. So the kernel never hears of one:
// the gate answers the questions, and the VFS checks the permissions.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/call.h"

// Returns false if the process has more groups than can be kept.
bool credentials_start(void);
void credentials_checkpoint(void);
void credentials_rewind(void);

// Whether the kernel would honour the capability for a setting of the whole system's.
bool credentials_have(int capability);

uid_t credentials_real_user(void);

// getuid, getgid and their longer forms.
long credentials_get_ids(const struct call *call);
// setuid, setgid and their longer forms.
long credentials_set_ids(const struct call *call);
long credentials_get_groups(const struct call *call);
long credentials_set_groups(const struct call *call);
long credentials_get_capabilities(const struct call *call);
long credentials_set_capabilities(const struct call *call);

// The prctl options that concern them. Returns false for any other.
bool credentials_control(const struct call *call, long *result);
