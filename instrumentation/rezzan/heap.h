// The allocator: blocks between redzones, and a quarantine that delays their reuse.
//
// It works before the runtime's initializer, leaves errno alone, and is not async-signal-safe.
#pragma once

#include "rezzan/trace.h"

enum { HEAP_ALIGNMENT = 16 };

enum heap_family { HEAP_MALLOC, HEAP_NEW, HEAP_NEW_ARRAY };

struct heap_block {
  uintptr_t begin;
  size_t bytes;
  enum heap_family family;
  bool is_freed;
  trace_id allocated, freed;
};

// Maps the first area, so that forked runs need not.
void heap_init(void);

// From now on, blocks end at their last byte and not at their last word.
void heap_be_byte_precise(void);

// A block that starts with junk, or NULL. `alignment` is a power of two.
void *heap_allocate(size_t bytes, size_t alignment, enum heap_family family, trace_id trace);

// For calloc.
void *heap_allocate_zeroed(size_t bytes, trace_id trace);

// Reports a pointer that is not a live block of this family.
void heap_free(void *pointer, enum heap_family family, trace_id trace);

// The block, live or freed, that starts at `address`.
bool heap_block_at(uintptr_t address, struct heap_block *block);

// For reports: the block that holds `address`, or else the one that it most likely belongs to.
bool heap_block_near(uintptr_t address, struct heap_block *block);

// The bytes from `address` to the end of a live block, if that is quick to tell; otherwise 0.
// heap_known_room reads the page of `address`, and heap_recent_room does not.
size_t heap_known_room(uintptr_t address);
size_t heap_recent_room(uintptr_t address);

// Whether `address` is in a freed block whose pages were made inaccessible.
bool heap_is_sealed(uintptr_t address);
