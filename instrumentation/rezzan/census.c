#include "rezzan/census.h"

#include "base/bytes.h"
#include "rezzan/fatal.h"
#include "rezzan/memory.h"

enum { SPARE_BLOCKS = 1 << 14 };

typedef bool order(const struct counted *first, const struct counted *second);

static struct counted *spare;

void census_init(void) { spare = (struct counted *)memory_map(SPARE_BLOCKS * sizeof *spare); }

static void sift_down(struct counted *blocks, size_t at, size_t count, order *precedes) {
  struct counted sinking = blocks[at];
  for (size_t child; (child = 2 * at + 1) < count; at = child) {
    if (child + 1 < count && precedes(&blocks[child], &blocks[child + 1])) child++;
    if (!precedes(&sinking, &blocks[child])) break;
    blocks[at] = blocks[child];
  }
  blocks[at] = sinking;
}

// A heapsort: libc's qsort allocates.
static void sort(struct counted *blocks, size_t count, order *precedes) {
  size_t sorted = 1;
  while (sorted < count && !precedes(&blocks[sorted], &blocks[sorted - 1])) sorted++;
  if (sorted >= count) return;
  for (size_t at = count / 2; at--;) sift_down(blocks, at, count, precedes);
  while (--count) {
    struct counted last = blocks[0];
    blocks[0] = blocks[count];
    blocks[count] = last;
    sift_down(blocks, 0, count, precedes);
  }
}

static bool by_address(const struct counted *first, const struct counted *second) {
  return first->begin < second->begin;
}

static bool by_trace(const struct counted *first, const struct counted *second) {
  if (first->standing != second->standing) return first->standing < second->standing;
  return first->allocated < second->allocated;
}

static bool by_size(const struct counted *first, const struct counted *second) {
  if (first->standing != second->standing) return first->standing < second->standing;
  return first->bytes > second->bytes;
}

static void add(const struct heap_block *block, void *context) {
  struct census *census = context;
  CHECK(census->count < census->capacity, "every live block has been counted");
  // A cookie is one word, or as wide as the alignment of the elements.
  bool may_be_only_a_cookie =
      block->family == HEAP_NEW_ARRAY && block->bytes <= max_size(block->alignment, HEAP_ALIGNMENT);
  census->blocks[census->count++] = (struct counted){.begin = block->begin,
                                                     .bytes = block->bytes,
                                                     .allocated = block->allocated,
                                                     .is_ignored = block->is_ignored,
                                                     .is_old = block->is_old,
                                                     .may_be_only_a_cookie = may_be_only_a_cookie};
}

void census_take(struct census *census) {
  size_t capacity = heap_usage.live_blocks + 1;
  struct counted *blocks = spare;
  if (!blocks || capacity > SPARE_BLOCKS) blocks = (void *)memory_map(capacity * sizeof *blocks);
  if (!blocks) fatal("no memory is left for a list of the %zu live blocks", heap_usage.live_blocks);
  *census = (struct census){blocks, 0, capacity};
  heap_each_live(add, census);
  sort(blocks, census->count, by_address);
}

void census_drop(struct census *census) {
  if (census->blocks != spare)
    memory_unmap((uintptr_t)census->blocks, census->capacity * sizeof *census->blocks);
}

size_t census_group(struct census *census) {
  struct counted *blocks = census->blocks;
  sort(blocks, census->count, by_trace);
  size_t groups = 0;
  for (size_t i = 0; i < census->count; i++) {
    if (groups && !by_trace(&blocks[groups - 1], &blocks[i])) {
      blocks[groups - 1].bytes += blocks[i].bytes;
      blocks[groups - 1].members++;
    } else {
      blocks[groups] = blocks[i];
      blocks[groups++].members = 1;
    }
  }
  sort(blocks, groups, by_size);
  return groups;
}
