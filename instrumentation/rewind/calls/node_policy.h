// The NUMA policy, which libnuma sets and takes back whenever it is loaded.
#pragma once

#include "base/call.h"

// Returns false if the kernel refuses the snapshot's policy.
bool node_policy_rewind(void);

long node_policy_set(const struct call *call);
long node_policy_get(const struct call *call);
