// The state behind heap_small.h, and the few steps that most calls of malloc and free come down to.
// Callers hold the runtime's lock.
#pragma once

#include "rezzan/heap_small.h"
#include "rezzan/words.h"

enum {
  MARGIN_BYTES = 8192,
  MAX_REDZONE_BYTES = 2048,
  // The quarantine is dealt out over several lists, so that each block is fetched well ahead.
  LANES = 8,
  // After this many slots a run is not short, and small slots are cut in batches.
  COMPACT_SLOTS = 8192,
  MIN_ALIGNMENT_LOG = 4,
  ALIGNMENTS = HEAP_SMALL_MAX_ALIGNMENT_LOG - MIN_ALIGNMENT_LOG + 1,
  STEPS_LOG = 4,  // Each doubling of the size has 16 classes.
  CLASSES = (HEADER_SIZE_BITS + 2 - MIN_ALIGNMENT_LOG - STEPS_LOG) << STEPS_LOG,
  // Up to this size, the classes are one unit of alignment apart.
  TINY_BYTES = 448,
};

typedef uintptr_t free_lists[ALIGNMENTS][CLASSES];

extern struct slots {
  uintptr_t next;    // Where the next new slot starts.
  uintptr_t filled;  // The end of the tokens past it. The area is untouched from there on.
  size_t slot_count;
  bool has_lists;        // A short run has no need to look at them.
  size_t entered, left;  // Blocks so far.
  size_t quarantine_bytes;
  struct lane {
    uintptr_t oldest, newest;
  } quarantine[LANES];
  struct area *area;  // The newest.
  size_t mapped_bytes;
  free_lists *lists;  // At the end of the first area.
} slots __attribute__((visibility("hidden")));

struct size_class {
  size_t index, capacity;
};

static inline unsigned log2_floor(size_t value) { return 63 - __builtin_clzl(value); }

static inline size_t tiny_redzone_for(size_t bytes) {
  return bytes <= 112 ? sizeof(struct header) : 64;
}

static inline size_t redzone_for(size_t bytes) {
  if (bytes <= TINY_BYTES) return tiny_redzone_for(bytes);
  return bytes <= 4096 ? 128 : min_size(1UL << (log2_floor(bytes - 1) - 4), MAX_REDZONE_BYTES);
}

// The header of the next slot completes the right redzone.
static inline struct size_class class_for(size_t bytes) {
  size_t last = round_up(bytes, REZZAN_WORD) + redzone_for(bytes) - sizeof(struct header);
  unsigned step_log = bytes <= TINY_BYTES ? MIN_ALIGNMENT_LOG : log2_floor(last) - STEPS_LOG;
  size_t steps = last >> step_log;
  return (struct size_class){((step_log - MIN_ALIGNMENT_LOG) << STEPS_LOG) + steps,
                             (steps + 1) << step_log};
}

static inline uintptr_t slots_pop(uintptr_t *list, size_t padded) {
  uintptr_t block = *list;
  *list = header_link(block);
  __builtin_prefetch(header_of(*list), 1);
  __builtin_prefetch((const void *)(*list + min_size(padded, 32)), 1);
  return block;
}

// A slot full of tokens for a tiny block, or 0 if that takes more work.
static inline uintptr_t slots_take_tiny(size_t bytes) {
  struct size_class size = class_for(bytes);
  if (slots.has_lists) {
    uintptr_t *list = &(*slots.lists)[0][size.index];
    return *list ? slots_pop(list, bytes) : 0;
  }
  uintptr_t block =
      slots.next + (size.capacity <= TINY_BYTES ? tiny_redzone_for(size.capacity) : 128);
  if (block + size.capacity + MARGIN_BYTES > slots.filled) return 0;
  slots.next = block + size.capacity;
  slots.slot_count++;
  return block;
}

// Stores pairs of words from `block` on, up to and including the one at `last`. A slot has room for
// it.
static inline void slots_fill_tiny(uintptr_t block, uintptr_t last, uint64_t first, uint64_t step) {
  __m128i pair = _mm_set_epi64x(first + step, first);
#pragma nounroll
  do {
    _mm_store_si128((__m128i *)block, pair);
    pair = _mm_add_epi64(pair, _mm_set1_epi64x(2 * step));
    block += sizeof pair;
  } while (block <= last);
}

// Returns whether the quarantine is now over its limit.
static inline bool slots_quarantine(uintptr_t block, size_t capacity) {
  struct lane *lane = &slots.quarantine[slots.entered++ % LANES];
  if (lane->oldest)
    header_set_link(lane->newest, block);
  else
    lane->oldest = block;
  lane->newest = block;
  slots.quarantine_bytes += capacity + sizeof(struct header);
  return slots.quarantine_bytes > (size_t)options.quarantine_size_mb << 20;
}
