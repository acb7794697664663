// Blocks below HEAP_LARGE_BYTES. All sizes are cut from one area in turn, so a short run touches
// few pages and makes no system call. Callers hold the runtime's lock.
#pragma once

#include "rezzan/heap_header.h"

enum { HEAP_SMALL_MAX_ALIGNMENT_LOG = 12 };

void small_init(void);

// Words with tokens on both sides, or 0. The header and the first `unset_bytes`, which are whole
// words, are the caller's to fill. The rest is zero.
uintptr_t small_allocate(size_t bytes, unsigned alignment_log, size_t unset_bytes);

// Covers the block with tokens and puts it in quarantine.
void small_free(uintptr_t block);

// Makes all of the quarantine available.
void small_drain(void);

// The used part of the area that holds `address`, or an empty range.
struct range small_area_of(uintptr_t address);
