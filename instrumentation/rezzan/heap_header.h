// The last 32 bytes before every block. Checks treat its two data words as part of the redzone.
#pragma once

#include "rezzan/heap.h"
#include "rezzan/token.h"

enum { HEADER_SIZE_BITS = 18 };

// Blocks of this size and more get a mapping of their own.
#define HEAP_LARGE_BYTES (1UL << HEADER_SIZE_BITS)

// For variables that every call of malloc or free writes. They share a page.
#define HEAP_HOT __attribute__((section("rezzan_hot")))

struct header_facts {
  uint64_t bytes : HEADER_SIZE_BITS;  // Of a small block.
  uint64_t family : 2;
  uint64_t allocated : TRACE_ID_BITS;
  uint64_t freed : TRACE_ID_BITS;
  uint64_t mark : 8;
};

struct header_place {
  // The next block in the quarantine or a free list. For a large block, its mapping.
  uint64_t link : 44;  // In units of HEAP_ALIGNMENT.
  uint64_t alignment_log : 6;
  uint64_t has_asked_alignment : 1;
  uint64_t is_large : 1;
  uint64_t is_fresh : 1;   // The allocator has not written to most of its pages.
  uint64_t is_sealed : 1;  // Of a small block.
  uint64_t is_ignored : 1;
  uint64_t is_old : 1;
  uint64_t mark : 8;
};

struct __attribute__((may_alias)) header {
  struct header_facts facts;
  uint64_t token;  // REZZAN_HEADER
  struct header_place place;
  uint64_t state;  // REZZAN_HEADER_LIVE or REZZAN_HEADER_FREED
};

static inline struct header *header_of(uintptr_t block) { return (struct header *)block - 1; }

static inline uintptr_t header_link(uintptr_t block) {
  return (uintptr_t)header_of(block)->place.link * HEAP_ALIGNMENT;
}

static inline void header_set_link(uintptr_t block, uintptr_t link) {
  header_of(block)->place.link = link / HEAP_ALIGNMENT;
}

static inline void header_set_state(uintptr_t block, enum rezzan_kind state) {
  header_of(block)->state = rezzan_token(block - REZZAN_WORD, state);
}

static inline bool header_has_state(uintptr_t block, enum rezzan_kind state) {
  return header_of(block)->state == rezzan_token(block - REZZAN_WORD, state);
}

// Unchecked code can overwrite a header.
static inline bool header_is_intact(uintptr_t block) {
  const struct header *header = header_of(block);
  return header->facts.mark == REZZAN_MARK && header->place.mark == REZZAN_MARK &&
         header->token == rezzan_token((uintptr_t)&header->token, REZZAN_HEADER);
}

static inline bool header_is_live(uintptr_t block) {
  return header_has_state(block, REZZAN_HEADER_LIVE) && header_is_intact(block);
}

static inline bool header_is_freed(uintptr_t block) {
  return header_has_state(block, REZZAN_HEADER_FREED) && header_is_intact(block);
}
