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
  size_t alignment;  // At least HEAP_ALIGNMENT if one was asked for, and otherwise 0.
  enum heap_family family;
  bool is_freed;
  bool is_ignored;  // Never a leak, and it keeps alive what it points to.
  bool is_old;      // It has been through heap_age.
  trace_id allocated, freed;
};

// Written under the lock.
extern struct heap_usage {
  size_t live_blocks, live_bytes, old_blocks;
} heap_usage __attribute__((visibility("hidden")));

// Memory that the allocator has mapped, and the part of it that waits in quarantine.
struct heap_extent {
  size_t mapped_bytes, quarantine_bytes;
};

// Maps the first area, so that forked runs need not.
void heap_init(void);

// From now on, blocks end at their last byte and not at their last word.
void heap_be_byte_precise(void);

// A block that starts with junk, or NULL. `alignment` is a power of two, or 0 for none in
// particular.
void *heap_allocate(size_t bytes, size_t alignment, enum heap_family family, trace_id trace);

// For calloc.
void *heap_allocate_zeroed(size_t bytes, trace_id trace);

// These report a pointer that is not a live block, or was allocated by another family or with
// another `alignment`.
void heap_free(void *pointer, trace_id trace);
void heap_delete(void *pointer, enum heap_family family, size_t alignment, trace_id trace);

// The block, live or freed, that starts at `address`.
bool heap_block_at(uintptr_t address, struct heap_block *block);

// The block that holds `address`, or else the one that it most likely belongs to. Slow.
bool heap_block_near(uintptr_t address, struct heap_block *block);

// The live block that holds `address`. Slow, unless that is its start.
bool heap_live_block_around(uintptr_t address, struct heap_block *block);

// Whether `address` is in memory of the allocator's.
bool heap_has(uintptr_t address);

// Visits every live block, mostly by ascending address. Callers hold the lock.
typedef void heap_visitor(const struct heap_block *block, void *context);
void heap_each_live(heap_visitor *visit, void *context);

// These change a live block. For heap_age, callers hold the lock.
void heap_ignore(uintptr_t block);
void heap_age(uintptr_t block);
void heap_set_trace(uintptr_t block, trace_id allocated);

// The bytes from `address` to the end of a live block, if that is quick to tell; otherwise 0.
// heap_known_room reads the page of `address`, and heap_recent_room does not.
size_t heap_known_room(uintptr_t address);
size_t heap_recent_room(uintptr_t address);

// Whether `address` is in a freed block, whose pages may have been made inaccessible.
bool heap_is_sealed(uintptr_t address);

// Whether a word is known to be in the heap, and writable.
bool heap_is_plainly_writable(uintptr_t word);

// Whether the program has changed the protection of any block.
bool heap_has_protected_pages(void);

// The program has taken away access to pages, perhaps those of a block that it frees like that.
void heap_note_protection(uintptr_t address);

struct heap_extent heap_extent(void);

// Empties the quarantine.
void heap_drain(void);
