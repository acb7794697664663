#include "rezzan/poison_stack.h"

#include "rezzan/token.h"

#define MAX_VARIABLE_BYTES (64UL << 20)

// The last token of a redzone follows another, so it has no use for a boundary.
enum { FLAG = REZZAN_BOUNDARY_MASK };

// Spares a pool in one large variable the search. Callers hold the runtime's lock.
static struct range latest;

static bool is_stack_token(uintptr_t word) {
  return is_token(word) && is_stack_kind(token_kind(word));
}

// The nearest token of a frame from `word` on, in steps of `step`; or 0.
static uintptr_t search(uintptr_t word, ptrdiff_t step) {
  uintptr_t known_page = 0;
  for (size_t far = 0; far < MAX_VARIABLE_BYTES; far += REZZAN_WORD, word += step) {
    if (round_down(word, PAGE_BYTES) != known_page && !memory_is_readable(word)) return 0;
    known_page = round_down(word, PAGE_BYTES);
    if (is_stack_token(word)) return word;
  }
  return 0;
}

static bool ends_variable(uintptr_t word) {
  return word && (is_token_of(word, REZZAN_STACK_RIGHT) || is_token_of(word, REZZAN_ALLOCA_RIGHT));
}

struct range poison_variable_around(uintptr_t address) {
  if (range_has(latest, address) && memory_is_readable(latest.begin - REZZAN_WORD) &&
      poison_variable_is_flagged(latest))
    return latest;
  uintptr_t word = round_down(address, REZZAN_WORD);
  uintptr_t before = search(word, -REZZAN_WORD), after = before ? search(word, REZZAN_WORD) : 0;
  if (before == word || !ends_variable(after)) return (struct range){0, 0};
  return latest = (struct range){before + REZZAN_WORD, after};
}

bool poison_variable_is_flagged(struct range variable) {
  uintptr_t token = variable.begin - REZZAN_WORD;
  return variable.end && is_stack_token(token) && token_boundary(token) == FLAG;
}

// In memory, so that no register has the token.
void poison_flag_variable(struct range variable) {
  *(volatile uint8_t *)(variable.begin - REZZAN_WORD) |= FLAG;
}
