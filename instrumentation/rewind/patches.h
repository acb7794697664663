// Patching of `syscall` sites, so that they enter the gate without a trap. See include/sites.h.
// This is for speed only: a site that is left alone, for whatever reason, traps.
#pragma once

#include <stdint.h>

// In the server: has find-sites examine the modules, once.
void patches_prepare(void);

// In a worker: returns the number of sites patched.
uint32_t patches_apply(void (*gate)(void));
