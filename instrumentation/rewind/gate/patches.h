// Patching of `syscall` sites, so that they enter the gate without a trap. See include/sites.h.
// This is for speed only: a site that is left alone, for whatever reason, traps.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// In the origin: has find-sites examine the modules, and patches them. Only the first call acts.
void patches_apply(void);

// Whether a mapping that starts at `address` is one of those that hold the stubs.
bool patches_have_stubs_at(uintptr_t address);
