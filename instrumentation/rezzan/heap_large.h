// Blocks with a mapping of their own, whose pages the allocator leaves untouched. A freed one is
// sealed: its pages are dropped and made inaccessible, but its addresses stay in quarantine.
// Callers hold the runtime's lock.
#pragma once

#include "rezzan/heap_header.h"

// `limit` is the address space that the process may use.
void large_init(size_t limit);

// Like small_allocate, but it sets the header's link.
uintptr_t large_allocate(size_t bytes, size_t alignment);
void large_free(uintptr_t block);
void large_drain(void);

// Needs no lock.
size_t large_bytes(uintptr_t block);

// The block whose mapping holds `address`, or 0.
uintptr_t large_block_around(uintptr_t address);

// The live block that was allocated before `block`, or the newest if that is 0. Or 0.
uintptr_t large_older_block(uintptr_t block);

struct heap_extent large_extent(void);
