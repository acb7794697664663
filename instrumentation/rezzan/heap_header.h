// The last 32 bytes before every block. Checks treat its two data words as part of the redzone.
#pragma once

#include "rezzan/heap.h"
#include "rezzan/token.h"

enum { HEADER_SIZE_BITS = 18 };

// Blocks of this size and more get a mapping of their own.
#define HEAP_LARGE_BYTES (1UL << HEADER_SIZE_BITS)

struct header_facts {
  uint64_t bytes : HEADER_SIZE_BITS;  // Of a small block.
  uint64_t family : 2;
  uint64_t allocated : TRACE_ID_BITS;
  uint64_t freed : TRACE_ID_BITS;
  uint64_t mark : 8;
};

struct header_place {
  // The next block in the quarantine or a free list. For a large block, its mapping.
  uint64_t link : 48;
  uint64_t alignment_log : 7;
  uint64_t is_large : 1;
  uint64_t mark : 8;
};

struct __attribute__((may_alias)) header {
  struct header_facts facts;
  uint64_t token;  // REZZAN_HEADER
  struct header_place place;
  uint64_t state;  // REZZAN_HEADER_LIVE or REZZAN_HEADER_FREED
};

static inline struct header *header_of(uintptr_t block) { return (struct header *)block - 1; }

static inline void header_set_state(uintptr_t block, enum rezzan_kind state) {
  header_of(block)->state = rezzan_token(block - REZZAN_WORD, state);
}

static inline bool header_has_state(uintptr_t block, enum rezzan_kind state) {
  return header_of(block)->state == rezzan_token(block - REZZAN_WORD, state);
}
