// A slot is a left redzone that ends in the header, then the block, then tokens up to the capacity
// of its size class. It keeps its class and alignment for good. Before an area's first slot and
// past its last lie more tokens, for accesses that miss their block by a long way.

#include "rezzan/heap_small.h"

#include <sys/mman.h>

#include "base/check.h"
#include "base/syscall.h"
#include "rezzan/heap_slots.h"
#include "rezzan/seal.h"
#include "rezzan/words.h"

// The first area holds a full quarantine, unless address space is limited.
#define FIRST_AREA_BYTES (32UL << 20)
#define LEAST_AREA_BYTES (8UL << 20)
#define LONG_RUN_BYTES (2UL << 20)

enum {
  // From this size on, a block is often used only in part.
  SPARSE_BYTES = 32 << 10,
  BATCH_BYTES = 8192,
};

struct area {
  struct area *older;
  uintptr_t end;
  uintptr_t used_end;  // Once there is a newer area.
  uintptr_t unused;    // Keeps what follows aligned.
};

HEAP_HOT struct slots slots;

static inline size_t left_redzone(size_t capacity) {
  return max_size(redzone_for(capacity), min_size(options.redzone, MAX_REDZONE_BYTES));
}

// Under a memory limit, smaller areas are tried.
static bool add_area(size_t bytes) {
  uintptr_t begin;
  while (!(begin = memory_map(bytes))) {
    bytes = round_up(bytes / 2, PAGE_BYTES);
    if (bytes < 2 * HEAP_LARGE_BYTES) return false;
  }
  uintptr_t end = begin + bytes;
  if (slots.area) {
    slots.area->used_end = slots.filled;
  } else {
    end -= round_up(sizeof(free_lists), PAGE_BYTES);
    slots.lists = (free_lists *)end;
  }
  *(struct area *)begin = (struct area){.older = slots.area, .end = end};
  slots.area = (struct area *)begin;
  slots.mapped_bytes += bytes;
  slots.next = begin + sizeof(struct area) + MARGIN_BYTES;
  slots.filled = round_up(slots.next + MARGIN_BYTES, PAGE_BYTES);
  words_fill_tokens(begin + sizeof(struct area), slots.filled, REZZAN_HEAP);
  memory_remember((struct range){begin, end});
  return true;
}

void small_init(size_t limit) {
  if (!slots.area) add_area(limit / 64 >= FIRST_AREA_BYTES ? FIRST_AREA_BYTES : LEAST_AREA_BYTES);
}

// A long run goes round its quarantine, and would miss the TLB at nearly every block. Only the
// first area is advised, which bounds what sparse blocks can waste.
static void prefer_huge_pages(void) {
  static bool is_done;
  if (is_done || !slots.has_lists || slots.filled - (uintptr_t)slots.area < LONG_RUN_BYTES) return;
  is_done = true;
  if (!slots.area->older && !__rezzan_is_rewound && !memory_is_sandboxed)
    raw_syscall(SYS_madvise, slots.filled, slots.area->end - slots.filled, MADV_HUGEPAGE);
}

// For a slot that reaches into the margin. Areas grow with the heap, so there are few.
__attribute__((noinline)) static uintptr_t cut_at_margin(size_t unset, size_t padded,
                                                         size_t capacity, size_t alignment) {
  size_t left = left_redzone(capacity);
  if ((!slots.area || slots.next + left + alignment + capacity + MARGIN_BYTES > slots.area->end) &&
      !add_area(max_size(LEAST_AREA_BYTES, round_up(slots.mapped_bytes / 2, PAGE_BYTES))))
    return 0;
  uintptr_t untouched = slots.filled, block = round_up(slots.next + left, alignment);
  CHECK(block <= untouched, "the margin is wider than any left redzone");
  slots.next = block + capacity;
  slots.filled = round_up(slots.next + MARGIN_BYTES, PAGE_BYTES);
  words_clear(block + unset, min_size(block + padded, untouched));
  words_fill_tokens(max_size(block + padded, untouched), slots.filled, REZZAN_HEAP);
  prefer_huge_pages();
  return block;
}

static inline uintptr_t cut(size_t unset, size_t padded, size_t capacity, size_t alignment) {
  uintptr_t block = round_up(slots.next + left_redzone(capacity), alignment);
  if (block + capacity + MARGIN_BYTES > slots.filled)
    return cut_at_margin(unset, padded, capacity, alignment);
  slots.next = block + capacity;
  if (unset < padded) words_clear(block + unset, block + padded);
  return block;
}

// Fills an empty list with adjacent slots. Blocks of one size tend to be used together, and stay
// close however often they are reused.
__attribute__((noinline)) static void add_batch(uintptr_t *list, size_t capacity,
                                                size_t alignment) {
  uintptr_t previous = 0, block;
  for (size_t bytes = 0; bytes < BATCH_BYTES && (block = cut(0, 0, capacity, alignment));
       bytes += sizeof(struct header) + max_size(capacity, alignment)) {
    header_of(block)->place = (struct header_place){.mark = REZZAN_MARK};
    header_set_state(block, REZZAN_HEADER);
    if (previous)
      header_set_link(previous, block);
    else
      *list = block;
    previous = block;
  }
}

// The start of a block was margin, and so has been touched.
static struct range sealed_part(uintptr_t block) {
  return (struct range){round_up(block + MARGIN_BYTES, PAGE_BYTES),
                        round_down(block + header_of(block)->facts.bytes, PAGE_BYTES)};
}

__attribute__((noinline)) static void unseal(uintptr_t block, size_t padded) {
  struct range pages = sealed_part(block);
  seal_break(pages);
  words_fill_tokens(block + padded, pages.end, REZZAN_HEAP);
}

struct slot small_allocate(size_t bytes, unsigned alignment_log, size_t unset_bytes) {
  struct size_class size = class_for(bytes);
  size_t padded = round_up(bytes, REZZAN_WORD), alignment = 1UL << alignment_log;
  uintptr_t *list = NULL;
  if (slots.has_lists) {
    list = &(*slots.lists)[alignment_log - MIN_ALIGNMENT_LOG][size.index];
    if (!*list && size.capacity <= BATCH_BYTES / 8) add_batch(list, size.capacity, alignment);
  } else if (++slots.slot_count >= COMPACT_SLOTS && slots.area) {
    slots.has_lists = true;
  }
  if (!list || !*list)
    return (struct slot){cut(unset_bytes, padded, size.capacity, alignment), true};
  uintptr_t block = slots_pop(list, padded);
  if (header_of(block)->place.is_sealed) unseal(block, padded);
  if (unset_bytes < padded) words_clear(block + unset_bytes, block + padded);
  return (struct slot){block, false};
}

// With halt_on_error=0, an overflow may have destroyed a header. The rest of its lane is then lost.
static void shrink_quarantine(size_t limit) {
  slots.has_lists = slots.area;
  while (slots.left < slots.entered && slots.quarantine_bytes > limit) {
    struct lane *lane = &slots.quarantine[slots.left++ % LANES];
    uintptr_t block = lane->oldest;
    struct header *header = header_of(block);
    if (__builtin_expect(!block || !header_is_freed(block), false)) {
      lane->oldest = 0;
      continue;
    }
    lane->oldest = header_link(block);
    __builtin_prefetch(header_of(lane->oldest), 1);
    __builtin_prefetch(&header_of(lane->oldest)->place, 1);
    struct size_class size = class_for(header->facts.bytes);
    slots.quarantine_bytes -= size.capacity + sizeof *header;
    uintptr_t *list = &(*slots.lists)[header->place.alignment_log - MIN_ALIGNMENT_LOG][size.index];
    header_set_link(block, *list);
    *list = block;
  }
}

// Only on a slot's first turn: after that its pages are resident, and filling them is cheaper.
__attribute__((noinline)) static void cover_sparse(uintptr_t block, uintptr_t end) {
  struct range pages = sealed_part(block);
  struct header_place *place = &header_of(block)->place;
  uintptr_t first_sealed = place->is_fresh ? seal_pages(pages) : pages.end;
  place->is_sealed = first_sealed < pages.end;
  words_fill_tokens(block, first_sealed, REZZAN_HEAP);
  words_fill_tokens(pages.end, end, REZZAN_HEAP);
}

void small_free(uintptr_t block) {
  size_t bytes = header_of(block)->facts.bytes;
  // One word more, whose boundary would be wrong for the slot's next block.
  uintptr_t end = block + round_up(bytes, REZZAN_WORD) + REZZAN_WORD;
  if (bytes < SPARSE_BYTES)
    words_fill_tokens(block, end, REZZAN_HEAP);
  else
    cover_sparse(block, end);
  if (slots_quarantine(block, class_for(bytes).capacity)) small_shrink_quarantine();
}

void small_shrink_quarantine(void) { shrink_quarantine((size_t)options.quarantine_size_mb << 20); }

void small_drain(void) { shrink_quarantine(0); }

struct range small_older_area(struct range area) {
  const struct area *older = area.end ? ((const struct area *)area.begin - 1)->older : slots.area;
  if (!older) return (struct range){0, 0};
  return (struct range){(uintptr_t)(older + 1),
                        older == slots.area ? slots.filled : older->used_end};
}

struct range small_area_of(uintptr_t address) {
  struct range area = {0, 0};
  do area = small_older_area(area);
  while (area.end && !range_has(area, address));
  return area;
}

uintptr_t small_next_block(struct range area, uintptr_t block) {
  uintptr_t start =
      block ? block + class_for(header_of(block)->facts.bytes).capacity : area.begin + MARGIN_BYTES;
  // A search goes far only past unused slots or a destroyed header, which may hide sealed pages.
  for (block = start + sizeof(struct header); block + MARGIN_BYTES <= area.end;
       block += HEAP_ALIGNMENT) {
    if (block % PAGE_BYTES == HEAP_ALIGNMENT && block - start > MARGIN_BYTES && seal_is_used())
      while (block < area.end && !memory_probe(block)) block += PAGE_BYTES + HEAP_ALIGNMENT;
    if (header_is_live(block) || header_is_freed(block)) return block;
  }
  return 0;
}

struct heap_extent small_extent(void) {
  return (struct heap_extent){slots.mapped_bytes, slots.quarantine_bytes};
}
