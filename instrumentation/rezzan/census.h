// A list of the live blocks, for the leak check and the memory profile.
#pragma once

#include "base/bytes.h"
#include "rezzan/heap.h"
#include "rezzan/memory.h"

// In the order in which reports list them.
enum standing { STANDING_LOST, STANDING_INDIRECTLY_LOST, STANDING_REACHED };

struct counted {
  uintptr_t begin;
  size_t bytes;
  trace_id allocated : 24;
  enum standing standing : 2;
  bool is_ignored : 1, is_old : 1, may_be_only_a_cookie : 1;
  union {
    uint32_t next;     // For whoever follows pointers.
    uint32_t members;  // Of a group.
  };
};

// A pointer to an empty new[] array lies just past its cookie, at the end of the block.
static inline struct range census_pointers_to(const struct counted *block) {
  size_t bytes = max_size(block->bytes + block->may_be_only_a_cookie, 1);
  return (struct range){block->begin, block->begin + bytes};
}

struct census {
  struct counted *blocks;
  size_t count, capacity;
};

// Maps room for a small census, so that taking one needs no system call.
void census_init(void);

// By ascending address, and all lost. Callers hold the printer and the lock.
void census_take(struct census *census);
void census_drop(struct census *census);

// Merges the blocks that have the same standing and trace. The groups take the place of the first
// blocks, by standing and then largest first. Returns their number.
size_t census_group(struct census *census);
