// The target's mappings at the snapshot.
#pragma once

#include <sys/mman.h>

#include "base/syscall.h"
#include "rewind/os/ranges.h"

#define ALL_ADDRESSES ((struct range){0, UINTPTR_MAX})

enum region_kind {
  REGION_ANONYMOUS,
  REGION_FILE,  // A private mapping.
  REGION_SHARED,
  REGION_HEAP,
  REGION_STACK,
  REGION_FOREIGN,  // The kernel's or this library's.
};

struct region {
  struct range range;
  enum region_kind kind;
  int protection;
  bool is_blank;  // Inaccessible and never written: only a reservation.
  bool is_vast;   // Too large to scan.
  bool is_uncharged, is_lost_by_fork;
};

// Returns NULL, or why such memory cannot be rewound.
const char *regions_read(void);

// The first region after `previous`, which may be NULL, that overlaps `range`. NULL at the end.
const struct region *regions_next(const struct region *previous, struct range range);

// Extends the stack's region over the pages that the kernel has added to it.
void regions_follow_stack(void);

// False where the stack is sure not to have grown into `range`.
bool regions_stack_may_reach(struct range range);

// What runs have added to the stack more than `bytes` below its top.
struct range regions_stack_beyond(size_t bytes);

static inline bool range_protect(struct range range, int protection) {
  return range_is_empty(range) ||
         raw_syscall(SYS_mprotect, range.start, range_bytes(range), protection) == 0;
}

static inline bool region_is_zero_filled(const struct region *region) {
  return region->kind == REGION_ANONYMOUS || region->kind == REGION_HEAP ||
         region->kind == REGION_STACK;
}

static inline bool region_is_state(const struct region *region) {
  return (region->protection & PROT_WRITE) &&
         (region_is_zero_filled(region) || region->kind == REGION_FILE);
}
