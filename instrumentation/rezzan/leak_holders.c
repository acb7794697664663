#include "rezzan/leak_holders.h"

#include "rezzan/mappings.h"
#include "rezzan/token.h"

enum { MAX_HOLDERS = 1 << 14 };

struct holder {
  uintptr_t word;
  struct range block;
};

static struct holder *holders;
static size_t count;

void holders_init(void) { holders = (struct holder *)memory_map(MAX_HOLDERS * sizeof *holders); }

void holders_forget(void) { count = 0; }

void holders_add(uintptr_t word, const struct counted *block) {
  if (!holders || count == MAX_HOLDERS || word % REZZAN_WORD) return;
  holders[count++] = (struct holder){word, census_pointers_to(block)};
}

static bool still_holds(const struct holder *it) {
  if (mappings_have_holes && !memory_is_readable(it->word)) return false;
  return range_has(it->block, *word_at(it->word));
}

bool holders_have_changed(void) {
  for (size_t i = 0; i < count; i++)
    if (!still_holds(&holders[i])) return true;
  return false;
}
