// Reading and writing tokens. Addresses of words are multiples of REZZAN_WORD.
#pragma once

#include "base/bytes.h"
#include "rezzan/memory.h"
#include "rezzan/poison_map.h"
#include "rezzan_abi.h"

typedef uint64_t __attribute__((may_alias)) word_t;

static inline word_t *word_at(uintptr_t address) { return (word_t *)address; }

static inline bool is_marked(uintptr_t word) {
  return ((const uint8_t *)word)[REZZAN_WORD - 1] == REZZAN_MARK;
}

static inline bool is_token(uintptr_t word) {
  const uint64_t fields = (uint64_t)REZZAN_KIND_MASK << REZZAN_KIND_SHIFT | REZZAN_BOUNDARY_MASK;
  return ((*word_at(word) - rezzan_token(word, 0)) & ~fields) == 0;
}

static inline enum rezzan_kind token_kind(uintptr_t word) {
  return (*word_at(word) >> REZZAN_KIND_SHIFT) & REZZAN_KIND_MASK;
}

static inline unsigned token_boundary(uintptr_t word) {
  return *word_at(word) & REZZAN_BOUNDARY_MASK;
}

static inline bool is_token_of(uintptr_t word, enum rezzan_kind kind) {
  return (*word_at(word) & ~(uint64_t)REZZAN_BOUNDARY_MASK) == rezzan_token(word, kind);
}

static inline bool is_stack_kind(enum rezzan_kind kind) { return kind <= REZZAN_ALLOCA_RIGHT; }

// The first forbidden address in a marked word, or `end` if there is none below it.
static inline uintptr_t first_forbidden_in(uintptr_t word, uintptr_t end) {
  if (is_token(word)) return word;
  if (__builtin_expect(poison_is_used, false)) end = min_size(end, poison_allowed_end(word));
  uintptr_t next = word + REZZAN_WORD;
  // Ordinary data can hold the mark at the very end of a mapping.
  if (next % PAGE_BYTES == 0 &&
      (*(const uint8_t *)(min_size(next, end) - 1) != REZZAN_MARK || !memory_probe(next)))
    return end;
  if (!is_token(next)) return end;
  if (token_kind(next) >= REZZAN_HEADER) return word;
  return token_boundary(next) ? min_size(word + token_boundary(next), end) : end;
}

// Pads the last word of an object that ends at `end`, where the next word is already a token.
static inline void set_boundary(uintptr_t end) {
  unsigned boundary = end % REZZAN_WORD;
  if (!boundary) return;
  word_t *last = word_at(end - boundary);
  last[0] = rezzan_padded(last[0], boundary);
  last[1] |= boundary;
}
