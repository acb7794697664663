#include "rezzan/poison.h"

#include "base/syscall.h"
#include "rezzan/fake_stack.h"
#include "rezzan/lock.h"
#include "rezzan/mappings.h"
#include "rezzan/poison_stack.h"
#include "rezzan/thread.h"
#include "rezzan/token.h"

// Past so much of a range, pages that were never touched are covered only once their neighbour is
// given out. A pool then costs what it has used.
enum { EAGER_BYTES = 64 << 10 };

// So many bytes of a token in a row are not there by chance.
enum { CONVINCING_BYTES = 3 };

enum { LINE_BYTES = 8 * REZZAN_WORD };

// For each part of `range` that lies in one page.
#define EACH_PIECE(piece, whole)                                                                  \
  for (struct range piece = first_piece((whole).begin, (whole).end); (piece).begin < (piece).end; \
       (piece) = first_piece((piece).end, (whole).end))

#define EACH_WORD(word, piece)                                                        \
  for (uintptr_t word = round_down((piece).begin, REZZAN_WORD); (word) < (piece).end; \
       (word) += REZZAN_WORD)

static struct range first_piece(uintptr_t begin, uintptr_t end) {
  return (struct range){begin, min_size(end, round_down(begin, PAGE_BYTES) + PAGE_BYTES)};
}

static bool is_whole_page(struct range piece) { return piece.end - piece.begin == PAGE_BYTES; }

static bool is_covered(uintptr_t word, struct poison_state state) {
  if (!state.kind) return false;
  return *word_at(word) == (state.allowed ? rezzan_padded(*word_at(word), state.allowed)
                                          : rezzan_token(word, REZZAN_POISON));
}

// One byte at a time: another thread may be using the start of the word.
static void store_bytes(uintptr_t word, unsigned first, unsigned end, uint64_t value) {
  for (unsigned i = first; i < end; i++) ((volatile uint8_t *)word)[i] = value >> 8 * i;
}

// Unchecked code has written here. Where it has left an end of the token, the old bytes still
// count.
static void restore_remains(uintptr_t word, uint64_t saved) {
  uint64_t difference = *word_at(word) ^ rezzan_token(word, REZZAN_POISON);
  unsigned head = __builtin_ctzl(difference) / 8, tail = __builtin_clzl(difference) / 8;
  if (head >= CONVINCING_BYTES) store_bytes(word, 0, head, saved);
  if (tail >= CONVINCING_BYTES) store_bytes(word, REZZAN_WORD - tail, REZZAN_WORD, saved);
}

static inline void lift_word(struct poison_words *words, uintptr_t word) {
  struct poison_state *state = &words->states[poison_index(word)];
  if (!state->kind) return;
  uint64_t saved = words->saved[poison_index(word)];
  if (!is_covered(word, *state)) {
    if (!state->allowed) restore_remains(word, saved);
  } else if (state->allowed) {
    store_bytes(word, state->allowed, REZZAN_WORD, saved);
  } else {
    *word_at(word) = saved;
  }
  *state = (struct poison_state){0};
}

static inline void cover_word(struct poison_words *words, uintptr_t word,
                              struct poison_state state) {
  lift_word(words, word);
  words->saved[poison_index(word)] = *word_at(word);
  words->states[poison_index(word)] = state;
  if (state.allowed)
    store_bytes(word, state.allowed, REZZAN_WORD, rezzan_padded(0, 1));
  else
    *word_at(word) = rezzan_token(word, REZZAN_POISON);
}

// Counts redzones as well as poison.
static inline unsigned allowed_bytes(uintptr_t word) {
  return is_marked(word) ? first_forbidden_in(word, word + REZZAN_WORD) - word : REZZAN_WORD;
}

// Most of a large range goes a line at a time: eight words, whose states are read as one.
static inline bool has_line_at(uintptr_t word, struct range piece) {
  return word % LINE_BYTES == 0 && word >= piece.begin && word + LINE_BYTES <= piece.end;
}

static inline word_t *line_states(struct poison_words *words, uintptr_t line) {
  return (word_t *)&words->states[poison_index(line)];
}

static inline uint64_t in_each_word(struct poison_state state) {
  uint8_t byte;
  __builtin_memcpy(&byte, &state, sizeof byte);
  return byte * (UINT64_MAX / UINT8_MAX);
}

// Returns false unless all of the line was allowed.
static inline bool cover_line(struct poison_words *words, uintptr_t line, uint64_t states) {
  bool has_mark = false;
  for (size_t i = 0; i < LINE_BYTES; i += REZZAN_WORD) has_mark |= is_marked(line + i);
  if (has_mark || *line_states(words, line)) return false;
  __builtin_memcpy(&words->saved[poison_index(line)], (const void *)line, LINE_BYTES);
  *line_states(words, line) = states;
  for (size_t i = 0; i < LINE_BYTES; i += REZZAN_WORD)
    *word_at(line + i) = rezzan_token(line + i, REZZAN_POISON);
  return true;
}

// Returns false unless the line had no poison, or nothing but intact tokens outside a stack.
static inline bool lift_line(struct poison_words *words, uintptr_t line) {
  uint64_t states = *line_states(words, line), damage = 0;
  if (!states) return true;
  struct poison_state plain = words->states[poison_index(line)];
  if (plain.allowed || plain.is_in_variable || states != in_each_word(plain)) return false;
  for (size_t i = 0; i < LINE_BYTES; i += REZZAN_WORD)
    damage |= *word_at(line + i) ^ rezzan_token(line + i, REZZAN_POISON);
  if (damage) return false;
  __builtin_memcpy((void *)line, &words->saved[poison_index(line)], LINE_BYTES);
  *line_states(words, line) = 0;
  return true;
}

static void cover_piece(struct poison_page *page, struct range piece, struct poison_state state) {
  uintptr_t first = round_down(piece.begin, REZZAN_WORD);
  page->is_writable = page->is_writable || mappings_is_private_and_writable(first);
  if (!page->is_writable || !poison_add_words(page)) return;
  uint64_t states = in_each_word(state);
  EACH_WORD(word, piece) {
    if (has_line_at(word, piece) && cover_line(page->words, word, states)) {
      word += LINE_BYTES - REZZAN_WORD;
      continue;
    }
    unsigned allowed = allowed_bytes(word);
    state.allowed = max_size(piece.begin, word) - word;
    if (state.allowed < allowed && word + allowed <= piece.end)
      cover_word(page->words, word, state);
  }
}

static void catch_up(uintptr_t address) {
  struct poison_page *page = poison_page_of(address);
  if (!page || !page->pending) return;
  struct poison_state state = {.kind = page->pending};
  page->pending = POISON_NONE;
  cover_piece(page, first_piece(round_down(address, PAGE_BYTES), UINTPTR_MAX), state);
}

// Asks the kernel about many pages at once.
struct residence {
  struct range known;
  uint8_t pages[128];
};

static bool is_resident(struct residence *residence, uintptr_t page, uintptr_t end) {
  if (!range_has(residence->known, page)) {
    size_t bytes = min_size(end - page, sizeof residence->pages * PAGE_BYTES);
    residence->known = (struct range){page, page + bytes};
    if (raw_syscall(SYS_mincore, page, bytes, residence->pages, REZZAN_OWN_CALL(page)) != 0)
      bytes_fill(residence->pages, 0, sizeof residence->pages);
  }
  return residence->pages[(page - residence->known.begin) / PAGE_BYTES] & 1;
}

static void cover_range(struct range range, struct poison_state state) {
  struct residence residence = {0};
  EACH_PIECE(piece, range) {
    struct poison_page *page = poison_add_page(piece.begin);
    if (!page) return;
    if (page->pending) continue;
    if (!page->words && !state.is_in_variable && piece.begin - range.begin >= EAGER_BYTES &&
        range.end - piece.begin > 2 * PAGE_BYTES &&
        !is_resident(&residence, piece.begin, range.end))
      page->pending = state.kind;
    else
      cover_piece(page, piece, state);
  }
}

// Marks that are left of a dead frame's poison cannot be told from data, so only tokens are lifted.
static void drop_stale(struct range range) {
  EACH_PIECE(piece, range) {
    struct poison_page *page = poison_page_of(piece.begin);
    if (!page || !page->words) continue;
    EACH_WORD(word, piece) {
      struct poison_state *state = &page->words->states[poison_index(word)];
      if (!state->allowed && is_covered(word, *state)) lift_word(page->words, word);
      *state = (struct poison_state){0};
    }
  }
}

// On a stack, anything outside a variable with redzones could be a return address.
static struct range claim_variable(struct range range) {
  struct range variable = poison_variable_around(range.begin);
  if (variable.end && !poison_variable_is_flagged(variable)) {
    drop_stale(variable);
    poison_flag_variable(variable);
  }
  return (struct range){range.begin, min_size(range.end, variable.end)};
}

void poison_cover(struct range range, enum poison_kind kind) {
  if (range.begin >= range.end) return;
  bool is_held = lock_enter();
  if (!poison_is_used) poison_is_used = true;
  bool is_in_variable = thread_stack_of(range.begin).end || fake_stack_has(range.begin);
  cover_range(is_in_variable ? claim_variable(range) : range,
              (struct poison_state){.kind = kind, .is_in_variable = is_in_variable});
  lock_leave(is_held);
}

static bool is_stale(uintptr_t word) {
  return poison_state_of(word).is_in_variable &&
         !poison_variable_is_flagged(poison_variable_around(word));
}

static void lift_piece(struct poison_page *page, struct range piece) {
  if (is_whole_page(piece)) page->pending = POISON_NONE;
  if (page->pending) catch_up(piece.begin);
  if (!page->words || !page->is_writable) return;
  bool is_judged = false;
  EACH_WORD(word, piece) {
    if (has_line_at(word, piece) && lift_line(page->words, word)) {
      word += LINE_BYTES - REZZAN_WORD;
      continue;
    }
    struct poison_state state = page->words->states[poison_index(word)];
    size_t wanted = piece.end - word;
    if (!state.kind || wanted <= state.allowed) continue;
    if (state.is_in_variable && (state.allowed || !is_judged) && is_stale(word)) {
      drop_stale((struct range){word, word + REZZAN_WORD});
      continue;
    }
    is_judged = true;
    bool stays_in_part = wanted < REZZAN_WORD && is_covered(word, state);
    lift_word(page->words, word);
    state.allowed = wanted;
    if (stays_in_part && wanted < allowed_bytes(word)) cover_word(page->words, word, state);
  }
}

static void each_known_piece(struct range range,
                             void (*visit)(struct poison_page *, struct range)) {
  for (uintptr_t at = range.begin; (at = poison_skip_unknown(at, range.end)) < range.end;) {
    struct range piece = first_piece(at, range.end);
    visit(poison_page_of(at), piece);
    at = piece.end;
  }
}

void poison_lift(struct range range) {
  if (!poison_is_used || range.begin >= range.end) return;
  bool is_held = lock_enter();
  each_known_piece(range, lift_piece);
  catch_up(range.begin - 1);
  catch_up(range.end);
  catch_up(range.end + PAGE_BYTES);
  lock_leave(is_held);
}

// Pages without a record are only read, so that their part of the table stays untouched.
static void forget_piece(struct poison_page *page, struct range piece) {
  if (page->pending) page->pending = POISON_NONE;
  if (!page->words) return;
  size_t first = poison_index(piece.begin);
  bytes_fill(&page->words->states[first], 0, poison_index(piece.end - 1) + 1 - first);
  if (is_whole_page(piece)) page->is_writable = false;
}

void poison_forget(struct range range) {
  if (!poison_is_used) return;
  bool is_held = lock_enter();
  each_known_piece(range, forget_piece);
  lock_leave(is_held);
}

void poison_catch_up(struct range range) {
  if (!poison_is_used) return;
  bool is_held = lock_enter();
  for (uintptr_t at = range.begin; (at = poison_skip_unknown(at, range.end)) < range.end;
       at = first_piece(at, range.end).end) {
    if (!poison_page_of(at)->pending) continue;
    catch_up(at);
    break;
  }
  lock_leave(is_held);
}

bool poison_erase_stale(uintptr_t address) {
  uintptr_t word = round_down(address, REZZAN_WORD);
  bool is_held = lock_enter();
  bool is_orphan = !poison_state_of(word).kind && is_token_of(word, REZZAN_POISON);
  bool is_erased = is_orphan || is_stale(word);
  if (is_orphan) *word_at(word) = 0;
  if (is_erased) drop_stale((struct range){word, word + REZZAN_WORD});
  lock_leave(is_held);
  return is_erased;
}

const char *poison_error_at(uintptr_t address) {
  struct poison_state state = poison_state_of(address);
  if (!state.kind || address % REZZAN_WORD < state.allowed) return NULL;
  return state.kind == POISON_CONTAINER ? "container-overflow" : "use-after-poison";
}

static char *real_place(const char *byte) {
  uintptr_t address = (uintptr_t)byte, word = round_down(address, REZZAN_WORD);
  struct poison_state state = poison_state_of(word);
  if (address - word < state.allowed || !is_covered(word, state) || is_stale(word))
    return (char *)byte;
  return (char *)&poison_page_of(word)->words->saved[poison_index(word)] + (address - word);
}

void poison_copy_through(char *to, const char *from, size_t bytes) {
  bool is_held = lock_enter();
  for (size_t done = 0; done < bytes; done++) {
    size_t i = to < from ? done : bytes - 1 - done;
    *real_place(to + i) = *real_place(from + i);
  }
  lock_leave(is_held);
}
