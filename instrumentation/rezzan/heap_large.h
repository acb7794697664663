// Blocks with a mapping of their own, whose pages the allocator leaves untouched. A freed one is
// sealed: its pages are dropped and made inaccessible, but its addresses stay in quarantine.
// Callers hold the runtime's lock.
#pragma once

#include "rezzan/heap_header.h"

void large_init(void);

// Like small_allocate, but it sets the header's link.
uintptr_t large_allocate(size_t bytes, size_t alignment);
void large_free(uintptr_t block);
void large_drain(void);

// Needs no lock.
size_t large_bytes(uintptr_t block);

// The block whose mapping holds `address`, or 0.
uintptr_t large_block_around(uintptr_t address);
