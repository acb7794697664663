#include "rezzan/leak_mark.h"

#include <emmintrin.h>

#include "rezzan/heap_header.h"
#include "rezzan/leak_holders.h"
#include "rezzan/mappings.h"

typedef uintptr_t __attribute__((aligned(1), may_alias)) loose_pointer;

// Is given a block that was lost so far, and the word that points into it.
typedef void finder(struct counted *block, uintptr_t word);

enum { NO_BLOCK = UINT32_MAX, LINE_BYTES = 256 };

// Not among the roots, since it points to a block.
HEAP_HOT static struct {
  struct counted *blocks;
  size_t count, lost;
  struct range span;
  uint32_t waiting;  // A list of reached blocks whose own pointers are yet to be followed.
  bool notes_holders;
} mark;

static struct counted *lost_block_at(uintptr_t pointer) {
  struct counted *block = mark.blocks;
  for (size_t count = mark.count; count > 1; count -= count / 2)
    if (block[count / 2].begin <= pointer) block += count / 2;
  bool is_lost = block->standing != STANDING_REACHED;
  return is_lost && range_has(census_pointers_to(block), pointer) ? block : NULL;
}

static void reach(struct counted *block) {
  block->standing = STANDING_REACHED;
  block->next = mark.waiting;
  mark.waiting = block - mark.blocks;
  mark.lost--;
}

static void reach_from_root(struct counted *block, uintptr_t word) {
  (void)word;
  reach(block);
}

static void reach_from_holder(struct counted *block, uintptr_t word) {
  if (mark.notes_holders) holders_add(word, block);
  reach(block);
}

static void reach_if_old(struct counted *block, uintptr_t word) {
  (void)word;
  if (block->is_old) reach(block);
}

static inline void scan_words(struct range range, finder *found) {
  size_t step = options.use_unaligned ? 1 : REZZAN_WORD;
  const struct range span = mark.span;
  for (uintptr_t at = round_up(range.begin, step); at + REZZAN_WORD <= range.end; at += step) {
    uintptr_t pointer = *(const loose_pointer *)at;
    if (__builtin_expect(!range_has(span, pointer), true)) continue;
    struct counted *block = lost_block_at(pointer);
    if (block) found(block, at);
    if (!mark.lost) return;
  }
}

static inline bool is_blank(uintptr_t line) {
  __m128i any = _mm_setzero_si128();
  for (size_t i = 0; i < LINE_BYTES / sizeof any; i++)
    any = _mm_or_si128(any, _mm_loadu_si128((const __m128i *)line + i));
  return _mm_movemask_epi8(_mm_cmpeq_epi8(any, _mm_setzero_si128())) == 0xffff;
}

// Globals are mostly zero.
static inline void scan(struct range range, finder *found) {
  uintptr_t at = range.begin;
  for (;
       !options.use_unaligned && at % REZZAN_WORD == 0 && at + LINE_BYTES <= range.end && mark.lost;
       at += LINE_BYTES)
    if (!is_blank(at)) scan_words((struct range){at, at + LINE_BYTES}, found);
  scan_words((struct range){at, range.end}, found);
}

static void scan_readable(struct range range, finder *found) {
  for (uintptr_t at = range.begin; at < range.end && mark.lost;) {
    uintptr_t end = memory_readable_end(at);
    if (end) scan((struct range){at, min_size(end, range.end)}, found);
    at = end ?: round_up(at + 1, PAGE_BYTES);
  }
}

static inline void scan_block(const struct counted *block, finder *found) {
  struct range range = {block->begin, block->begin + block->bytes};
  mappings_have_holes && block->bytes >= PAGE_BYTES ? scan_readable(range, found)
                                                    : scan(range, found);
}

static void follow_waiting(void) {
  while (mark.waiting != NO_BLOCK && mark.lost) {
    const struct counted *block = &mark.blocks[mark.waiting];
    mark.waiting = block->next;
    scan_block(block, reach_from_holder);
  }
}

void mark_start(struct census *census, bool notes_holders) {
  mark.notes_holders = notes_holders;
  if (notes_holders) holders_forget();
  mark.blocks = census->blocks;
  mark.count = mark.lost = census->count;
  mark.waiting = NO_BLOCK;
  if (!mark.count) return;
  const struct counted *last = &mark.blocks[mark.count - 1];
  mark.span = (struct range){mark.blocks->begin, last->begin + last->bytes + 1};
  for (struct counted *block = mark.blocks; block <= last; block++) {
    block->standing = STANDING_LOST;
    if (block->is_ignored) reach(block);
  }
  follow_waiting();
}

// A page at a time, so that the search ends as soon as all is found.
static inline void follow_by_pages(struct range range, finder *found) {
  for (uintptr_t at = range.begin; at < range.end && mark.lost; at += PAGE_BYTES) {
    scan((struct range){at, min_size(at + PAGE_BYTES + REZZAN_WORD - 1, range.end)}, found);
    follow_waiting();
  }
}

static void follow_readable(struct range range, finder *found) {
  scan_readable(range, found);
  follow_waiting();
}

void mark_from(struct range range) { follow_by_pages(range, reach_from_root); }

void mark_from_readable(struct range range) { follow_readable(range, reach_from_root); }

void mark_from_globals(struct range range) {
  (mappings_have_holes ? follow_readable : follow_by_pages)(range, reach_from_holder);
}

void mark_old_from(struct range range) {
  if (mark.lost) scan(range, reach_if_old);
  follow_waiting();
}

void mark_end_holders(void) { mark.notes_holders = false; }

void mark_block(struct counted *block) {
  if (block->standing != STANDING_REACHED) reach(block);
  follow_waiting();
}

size_t mark_lost_count(void) { return mark.lost; }

static const struct counted *scanned;

static void note_indirect(struct counted *block, uintptr_t word) {
  (void)word;
  if (block != scanned) block->standing = STANDING_INDIRECTLY_LOST;
}

void mark_indirect(void) {
  for (scanned = mark.blocks; scanned < mark.blocks + mark.count; scanned++)
    if (scanned->standing != STANDING_REACHED) scan_block(scanned, note_indirect);
}
