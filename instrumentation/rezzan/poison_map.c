#include "rezzan/poison_map.h"

#include "rezzan/token.h"

// A table for each GiB, of which only the used parts are ever touched.
#define TABLE_SPAN (1UL << 30)
#define ADDRESS_LIMIT (1UL << 47)

enum { WORDS_AT_ONCE = 256 };

bool poison_is_used;

static struct poison_page *_Atomic *_Atomic tables;

static struct poison_page *table_of(uintptr_t address) {
  return tables && address < ADDRESS_LIMIT ? tables[address / TABLE_SPAN] : NULL;
}

struct poison_page *poison_page_of(uintptr_t address) {
  struct poison_page *table = table_of(address);
  return table ? &table[address % TABLE_SPAN / PAGE_BYTES] : NULL;
}

struct poison_page *poison_add_page(uintptr_t address) {
  if (!tables) tables = (void *)memory_map(ADDRESS_LIMIT / TABLE_SPAN * sizeof(void *));
  if (tables && address < ADDRESS_LIMIT && !table_of(address))
    tables[address / TABLE_SPAN] =
        (void *)memory_map(TABLE_SPAN / PAGE_BYTES * sizeof(struct poison_page));
  return poison_page_of(address);
}

// Never given back: the same addresses tend to be poisoned again.
bool poison_add_words(struct poison_page *page) {
  static struct poison_words *next;
  static size_t left;
  if (page->words) return true;
  if (!left && (next = (void *)memory_map(WORDS_AT_ONCE * sizeof *next))) left = WORDS_AT_ONCE;
  if (!left) return false;
  left--;
  page->words = next++;
  return true;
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
