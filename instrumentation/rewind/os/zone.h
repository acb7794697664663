// The runtime's own mappings. They lie terabytes from anything that the kernel hands out, so the
// target's mappings get the addresses that they get in a plain fork, and its stray pointers fault.
#pragma once

#include "rewind/os/ranges.h"

#define ZONE ((struct range){0x6a5a00000000UL, 0x6b5a00000000UL})

// Each returns NULL on failure.
void *zone_map(size_t bytes);
// Aligned like `range`, so that mremap can move its page tables whole.
void *zone_reserve_for(struct range range);
// Only once, for the control block.
void *zone_attach_shared(int segment_id, size_t bytes);

void zone_unmap(void *address, size_t bytes);

size_t zone_mapped_bytes(void);
size_t zone_shared_bytes(void);
