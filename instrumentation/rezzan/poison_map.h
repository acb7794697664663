// What is kept aside for each page with poison. Writers hold the runtime's lock. Uses no vector
// registers, because checks read it.
#pragma once

#include "base/bytes.h"
#include "rezzan/memory.h"

enum poison_kind { POISON_NONE, POISON_MANUAL, POISON_CONTAINER };

struct poison_state {
  uint8_t allowed : 3;  // Bytes at the start of the word.
  uint8_t kind : 2;
  uint8_t is_in_variable : 1;
  uint8_t unused : 2;  // Zero, so that states can be compared as bytes.
};

struct poison_words {
  struct poison_state states[PAGE_BYTES / sizeof(uint64_t)];
  uint64_t saved[PAGE_BYTES / sizeof(uint64_t)];
};

struct poison_page {
  struct poison_words *words;  // NULL until a word is covered.
  uint8_t pending;             // The kind of poison, if all of the page is still to be covered.
  bool is_writable;            // As far as is known.
};

// Until this is set, nothing else here needs a look.
extern bool poison_is_used __attribute__((visibility("hidden")));

// NULL if there is no record, or no memory for one.
struct poison_page *poison_page_of(uintptr_t address);
struct poison_page *poison_add_page(uintptr_t address);
bool poison_add_words(struct poison_page *page);

// The first address from `address` on that may have a record.
uintptr_t poison_skip_unknown(uintptr_t address, uintptr_t end);

static inline size_t poison_index(uintptr_t address) {
  return address % PAGE_BYTES / sizeof(uint64_t);
}

struct poison_state poison_state_of(uintptr_t address);

// For a marked word that is no token: the end of its allowed bytes.
uintptr_t poison_allowed_end(uintptr_t word);
