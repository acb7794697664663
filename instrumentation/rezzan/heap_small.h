// Blocks below HEAP_LARGE_BYTES. All sizes are cut from one area in turn, so a short run touches
// few pages and makes no system call. Callers hold the runtime's lock.
#pragma once

#include "rezzan/heap_header.h"

enum { HEAP_SMALL_MAX_ALIGNMENT_LOG = 12 };

// `limit` is the address space that the process may use.
void small_init(size_t limit);

// Words with tokens on both sides, or 0. The header and the first `unset_bytes`, which are whole
// words, are the caller's to fill. The rest is zero.
struct slot {
  uintptr_t block;
  bool is_fresh;
};
struct slot small_allocate(size_t bytes, unsigned alignment_log, size_t unset_bytes);

// Makes the block forbidden and puts it in quarantine.
void small_free(uintptr_t block);

// Brings the quarantine back within its limit.
void small_shrink_quarantine(void);

// Makes all of the quarantine available.
void small_drain(void);

// The used part of the area that holds `address`, or an empty range.
struct range small_area_of(uintptr_t address);

// The same for the newest area if `area` is empty, and otherwise for the one before it.
struct range small_older_area(struct range area);

// The block, live or freed, that follows `block` in the area, or the first if that is 0. Or 0.
uintptr_t small_next_block(struct range area, uintptr_t block);

struct heap_extent small_extent(void);
