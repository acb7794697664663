// A slot is a left redzone that ends in the header, then the block, then tokens up to the capacity
// of its size class. It keeps its class and alignment for good. Past the last slot lie more tokens.

#include "rezzan/heap_small.h"

#include <sys/mman.h>

#include "base/syscall.h"
#include "rezzan/words.h"

#define FIRST_AREA_BYTES (8UL << 20)

enum {
  LOOKAHEAD_BYTES = 256,
  MOST_POPULATED_BYTES = 64 << 10,  // A larger block is often used only in part.
  // The quarantine is dealt out over several lists, so that each block is fetched well ahead.
  LANES = 8,
  // After this many slots a run is not short, and small slots are cut in batches.
  COMPACT_SLOTS = 8192,
  BATCH_BYTES = 8192,
  MIN_ALIGNMENT_LOG = 4,
  ALIGNMENTS = HEAP_SMALL_MAX_ALIGNMENT_LOG - MIN_ALIGNMENT_LOG + 1,
  STEPS_LOG = 4,  // Each doubling of the size has 16 classes.
  CLASSES = (HEADER_SIZE_BITS + 2 - MIN_ALIGNMENT_LOG - STEPS_LOG) << STEPS_LOG,
};

struct area {
  struct area *older;
  uintptr_t end;
};

static struct {
  uintptr_t next;     // Where the next new slot starts.
  struct area *area;  // The newest.
  size_t mapped_bytes, slot_count;
  struct lane {
    uintptr_t oldest, newest;
  } quarantine[LANES];
  size_t entered, left;  // Blocks so far.
  size_t quarantine_bytes;
  uintptr_t (*free_lists)[CLASSES];  // By alignment. Mapped on first use.
} heap;

struct size_class {
  size_t index, capacity;
};

static inline unsigned log2_floor(size_t value) { return 63 - __builtin_clzl(value); }

static inline size_t redzone_for(size_t bytes) {
  if (bytes <= 112) return sizeof(struct header);
  if (bytes <= 448) return 64;
  return bytes <= 4096 ? 128 : min_size(1UL << (log2_floor(bytes - 1) - 4), 2048);
}

// The header of the next slot completes the right redzone.
static inline struct size_class class_for(size_t bytes) {
  size_t last = round_up(bytes, REZZAN_WORD) + redzone_for(bytes) - sizeof(struct header);
  unsigned step_log = log2_floor(last | HEAP_ALIGNMENT << STEPS_LOG) - STEPS_LOG;
  size_t steps = last >> step_log;
  return (struct size_class){((step_log - MIN_ALIGNMENT_LOG) << STEPS_LOG) + steps,
                             (steps + 1) << step_log};
}

// Areas grow with the heap, so there are few. Under a memory limit, smaller ones are tried.
static bool add_area(void) {
  size_t bytes = max_size(FIRST_AREA_BYTES, round_up(heap.mapped_bytes / 2, PAGE_BYTES));
  uintptr_t begin;
  while (!(begin = memory_map(bytes))) {
    bytes = round_up(bytes / 2, PAGE_BYTES);
    if (bytes < 2 * HEAP_LARGE_BYTES) return false;
  }
  *(struct area *)begin = (struct area){heap.area, begin + bytes};
  heap.area = (struct area *)begin;
  heap.mapped_bytes += bytes;
  heap.next = begin + sizeof(struct area) + LOOKAHEAD_BYTES;
  words_fill_tokens(begin + sizeof(struct area), heap.next + LOOKAHEAD_BYTES, REZZAN_HEAP);
  memory_remember((struct range){begin, begin + bytes});
  return true;
}

void small_init(void) {
  if (!heap.area) add_area();
}

// A check reads a fresh page before the program writes it, which takes two faults. For a slot of a
// few pages, one call saves them all. Kernels before 5.14 refuse it, to no harm.
static inline void populate(uintptr_t begin, uintptr_t end) {
  begin = round_up(begin, PAGE_BYTES);
  if (end > begin + PAGE_BYTES && end <= begin + MOST_POPULATED_BYTES)
    raw_syscall(SYS_madvise, begin, end - begin, MADV_POPULATE_WRITE);
}

static uintptr_t new_slot(size_t unset, size_t padded, size_t capacity, size_t alignment) {
  size_t left = redzone_for(capacity);
  if ((!heap.area || heap.next + left + alignment + capacity + LOOKAHEAD_BYTES > heap.area->end) &&
      !add_area())
    return 0;
  uintptr_t untouched = heap.next + LOOKAHEAD_BYTES;
  uintptr_t block = round_up(heap.next + left, alignment);
  heap.next = block + capacity;
  populate(untouched, heap.next + LOOKAHEAD_BYTES);
  words_fill_tokens(untouched, block, REZZAN_HEAP);
  words_clear(block + unset, min_size(block + padded, untouched));
  words_fill_tokens(max_size(block + padded, untouched), heap.next + LOOKAHEAD_BYTES, REZZAN_HEAP);
  return block;
}

static bool map_free_lists(void) {
  if (!heap.free_lists) heap.free_lists = (void *)memory_map(ALIGNMENTS * sizeof *heap.free_lists);
  return heap.free_lists;
}

// Fills an empty list with adjacent slots. Blocks of one size tend to be used together, and stay
// close however often they are reused.
static void add_batch(uintptr_t *list, size_t capacity, size_t alignment) {
  uintptr_t previous = 0, block;
  for (size_t bytes = 0; bytes < BATCH_BYTES && (block = new_slot(0, 0, capacity, alignment));
       bytes += sizeof(struct header) + max_size(capacity, alignment)) {
    header_of(block)->place = (struct header_place){.mark = REZZAN_MARK};
    header_set_state(block, REZZAN_HEADER);
    if (previous)
      header_of(previous)->place.link = block;
    else
      *list = block;
    previous = block;
  }
}

uintptr_t small_allocate(size_t bytes, unsigned alignment_log, size_t unset_bytes) {
  struct size_class size = class_for(bytes);
  size_t padded = round_up(bytes, REZZAN_WORD), alignment = 1UL << alignment_log;
  if (!heap.free_lists && (heap.slot_count++ < COMPACT_SLOTS || !map_free_lists()))
    return new_slot(unset_bytes, padded, size.capacity, alignment);
  uintptr_t *list = &heap.free_lists[alignment_log - MIN_ALIGNMENT_LOG][size.index];
  if (!*list && size.capacity <= BATCH_BYTES / 8) add_batch(list, size.capacity, alignment);
  if (!*list) return new_slot(unset_bytes, padded, size.capacity, alignment);
  uintptr_t block = *list;
  *list = header_of(block)->place.link;
  __builtin_prefetch(header_of(*list), 1);
  __builtin_prefetch((const void *)(*list + min_size(padded, 32)), 1);
  words_clear(block + unset_bytes, block + padded);
  return block;
}

static inline void shrink_quarantine(size_t limit) {
  if (!map_free_lists()) return;
  while (heap.left < heap.entered && heap.quarantine_bytes > limit) {
    struct lane *lane = &heap.quarantine[heap.left++ % LANES];
    uintptr_t block = lane->oldest;
    struct header *header = header_of(block);
    lane->oldest = header->place.link;
    __builtin_prefetch(header_of(lane->oldest), 1);
    __builtin_prefetch(&header_of(lane->oldest)->place, 1);
    struct size_class size = class_for(header->facts.bytes);
    heap.quarantine_bytes -= size.capacity + sizeof *header;
    uintptr_t *list = &heap.free_lists[header->place.alignment_log - MIN_ALIGNMENT_LOG][size.index];
    header->place.link = *list;
    *list = block;
  }
}

void small_free(uintptr_t block) {
  size_t bytes = header_of(block)->facts.bytes;
  // One word more, whose boundary would be wrong for the slot's next block.
  words_fill_tokens(block, block + round_up(bytes, REZZAN_WORD) + REZZAN_WORD, REZZAN_HEAP);
  struct lane *lane = &heap.quarantine[heap.entered++ % LANES];
  if (lane->oldest)
    header_of(lane->newest)->place.link = block;
  else
    lane->oldest = block;
  lane->newest = block;
  heap.quarantine_bytes += class_for(bytes).capacity + sizeof(struct header);
  size_t limit = (size_t)options.quarantine_size_mb << 20;
  if (heap.quarantine_bytes > limit) shrink_quarantine(limit);
}

void small_drain(void) { shrink_quarantine(0); }

struct range small_area_of(uintptr_t address) {
  for (const struct area *area = heap.area; area; area = area->older) {
    struct range used = {(uintptr_t)(area + 1),
                         area == heap.area ? heap.next + LOOKAHEAD_BYTES : area->end};
    if (range_has(used, address)) return used;
  }
  return (struct range){0, 0};
}
