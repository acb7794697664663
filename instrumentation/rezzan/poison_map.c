#include "rezzan/poison_map.h"

#include "rezzan/token.h"

// A table for each GiB, of which only the used parts are ever touched.
#define TABLE_SPAN (1UL << 30)
#define ADDRESS_LIMIT (1UL << 47)

// Holds all that most programs need, so that they make one system call.
#define CHUNK_BYTES (6UL << 20)

bool poison_is_used;

static struct poison_page *_Atomic *_Atomic tables;

// Never given back: the same addresses tend to be poisoned again.
static void *take_memory(size_t bytes) {
  static struct range left;
  if (left.end - left.begin < bytes) {
    uintptr_t chunk = memory_map(CHUNK_BYTES);
    if (!chunk) return NULL;
    left = (struct range){chunk, chunk + CHUNK_BYTES};
  }
  left.begin += bytes;
  return (void *)(left.begin - bytes);
}

static struct poison_page *table_of(uintptr_t address) {
  return tables && address < ADDRESS_LIMIT ? tables[address / TABLE_SPAN] : NULL;
}

struct poison_page *poison_page_of(uintptr_t address) {
  struct poison_page *table = table_of(address);
  return table ? &table[address % TABLE_SPAN / PAGE_BYTES] : NULL;
}

struct poison_page *poison_add_page(uintptr_t address) {
  if (!tables) tables = take_memory(ADDRESS_LIMIT / TABLE_SPAN * sizeof(void *));
  if (tables && address < ADDRESS_LIMIT && !table_of(address))
    tables[address / TABLE_SPAN] =
        take_memory(TABLE_SPAN / PAGE_BYTES * sizeof(struct poison_page));
  return poison_page_of(address);
}

bool poison_add_words(struct poison_page *page) {
  if (!page->words) page->words = take_memory(sizeof *page->words);
  return page->words;
}

uintptr_t poison_skip_unknown(uintptr_t address, uintptr_t end) {
  while (address < min_size(end, ADDRESS_LIMIT) && !table_of(address))
    address = round_up(address + 1, TABLE_SPAN);
  return address < ADDRESS_LIMIT ? address : end;
}

struct poison_state poison_state_of(uintptr_t address) {
  const struct poison_page *page = poison_page_of(address);
  return page && page->words ? page->words->states[poison_index(address)]
                             : (struct poison_state){0};
}

uintptr_t poison_allowed_end(uintptr_t word) {
  unsigned allowed = poison_state_of(word).allowed;
  bool is_covered = allowed && *word_at(word) == rezzan_padded(*word_at(word), allowed);
  return is_covered ? word + allowed : UINTPTR_MAX;
}
