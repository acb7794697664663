#include "rezzan/heap.h"

#include "rezzan/heap_large.h"
#include "rezzan/heap_small.h"
#include "rezzan/lock.h"
#include "rezzan/report.h"
#include "rezzan/words.h"

// More than any address space, and far from overflow.
#define MAX_BYTES (1UL << 47)

enum { LOOK_BACK_BYTES = 128 };

static bool is_byte_precise;

void heap_init(void) {
  small_init();
  large_init();
}

void heap_be_byte_precise(void) { is_byte_precise = true; }

static inline uintptr_t take(size_t bytes, unsigned alignment_log, bool is_large, size_t junk) {
  return is_large ? large_allocate(bytes, 1UL << alignment_log)
                  : small_allocate(bytes, alignment_log, junk);
}

// The first `junk_bytes` of the block are junk, and the rest is zero.
static void *allocate(size_t bytes, size_t alignment, enum heap_family family, trace_id trace,
                      size_t junk_bytes) {
  size_t limit =
      options.max_allocation_size_mb ? (size_t)options.max_allocation_size_mb << 20 : MAX_BYTES;
  if (bytes > limit || alignment > MAX_BYTES) return NULL;
  unsigned alignment_log = __builtin_ctzl(max_size(alignment, HEAP_ALIGNMENT));
  bool is_large = bytes >= HEAP_LARGE_BYTES || alignment_log > HEAP_SMALL_MAX_ALIGNMENT_LOG;
  size_t junk = round_up(min_size(bytes, junk_bytes), REZZAN_WORD);
  bool is_held = lock_enter();
  uintptr_t block = take(bytes, alignment_log, is_large, junk);
  if (__builtin_expect(!block, false)) {
    large_drain();
    if (!is_large) small_drain();
    block = take(bytes, alignment_log, is_large, junk);
  }
  if (block) {
    struct header *header = header_of(block);
    uintptr_t link = is_large ? header->place.link : 0;
    header->facts = (struct header_facts){is_large ? 0 : bytes, family, trace, 0, REZZAN_MARK};
    header->token = rezzan_token((uintptr_t)&header->token, REZZAN_HEADER);
    header->place = (struct header_place){link, alignment_log, is_large, REZZAN_MARK};
    header_set_state(block, REZZAN_HEADER_LIVE);
    words_fill(block, block + junk, REZZAN_JUNK, 0);
    if (is_byte_precise) set_boundary(block + bytes);
  }
  lock_leave(is_held);
  return (void *)block;
}

void *heap_allocate(size_t bytes, size_t alignment, enum heap_family family, trace_id trace) {
  return allocate(bytes, alignment, family, trace, options.max_malloc_fill_size);
}

void *heap_allocate_zeroed(size_t bytes, trace_id trace) {
  return allocate(bytes, HEAP_ALIGNMENT, HEAP_MALLOC, trace, 0);
}

// A pointer into nowhere faults here, as it would in libc's free. One to the start of a mapping
// is merely wrong.
static inline bool may_read_header(uintptr_t address) {
  return address % HEAP_ALIGNMENT == 0 && address >= PAGE_BYTES &&
         (address % PAGE_BYTES >= sizeof(struct header) ||
          memory_is_readable(address - sizeof(struct header)));
}

// Unchecked code can overwrite a header.
static inline bool is_intact(const struct header *header) {
  return header->facts.mark == REZZAN_MARK && header->place.mark == REZZAN_MARK &&
         header->token == rezzan_token((uintptr_t)&header->token, REZZAN_HEADER);
}

static inline size_t bytes_of(uintptr_t block) {
  return header_of(block)->place.is_large ? large_bytes(block) : header_of(block)->facts.bytes;
}

static inline bool is_live(uintptr_t address) {
  return header_has_state(address, REZZAN_HEADER_LIVE) && is_intact(header_of(address));
}

void heap_free(void *pointer, enum heap_family family, trace_id trace) {
  uintptr_t block = (uintptr_t)pointer;
  struct header *header = header_of(block);
  bool is_held = lock_enter();
  if (!may_read_header(block) || !is_live(block)) report_bad_free(block);
  if (header->facts.family != family && options.alloc_dealloc_mismatch)
    report_mismatched_free(block, header->facts.family, family);
  header->facts.freed = trace;
  header_set_state(block, REZZAN_HEADER_FREED);
  if (header->place.is_large)
    large_free(block);
  else
    small_free(block);
  lock_leave(is_held);
}

bool heap_block_at(uintptr_t address, struct heap_block *block) {
  if (!may_read_header(address)) return false;
  const struct header *header = header_of(address);
  bool is_freed = header_has_state(address, REZZAN_HEADER_FREED);
  if (!(is_freed || header_has_state(address, REZZAN_HEADER_LIVE)) || !is_intact(header))
    return false;
  *block = (struct heap_block){address,  bytes_of(address),       header->facts.family,
                               is_freed, header->facts.allocated, header->facts.freed};
  return true;
}

// Searches from `address` in steps of `step`, as far as a small block can reach.
static bool search_area(uintptr_t address, ptrdiff_t step, struct heap_block *block) {
  struct range area = small_area_of(address);
  for (size_t far = 0; far < 2 * HEAP_LARGE_BYTES; far += HEAP_ALIGNMENT, address += step)
    if (range_has(area, address) && range_has(area, address - sizeof(struct header)) &&
        heap_block_at(address, block))
      return true;
  return false;
}

// Between two blocks, a live one is the better guess, and then the nearer one.
static bool small_block_near(uintptr_t address, struct heap_block *block) {
  uintptr_t aligned = round_down(address, HEAP_ALIGNMENT);
  struct heap_block above;
  bool has_below = search_area(aligned, -HEAP_ALIGNMENT, block);
  if (has_below && address < block->begin + block->bytes) return true;
  if (!search_area(aligned + HEAP_ALIGNMENT, HEAP_ALIGNMENT, &above)) return has_below;
  if (!has_below || (block->is_freed != above.is_freed
                         ? block->is_freed
                         : above.begin - address < address - (block->begin + block->bytes)))
    *block = above;
  return true;
}

bool heap_block_near(uintptr_t address, struct heap_block *block) {
  bool is_held = lock_enter();
  bool is_found = small_area_of(address).end ? small_block_near(address, block)
                                             : heap_block_at(large_block_around(address), block);
  lock_leave(is_held);
  return is_found;
}

// A buffer often follows a small record at the start of its block.
size_t heap_known_room(uintptr_t address) {
  uintptr_t lowest = max_size(round_down(address, PAGE_BYTES) + sizeof(struct header),
                              address - min_size(address, LOOK_BACK_BYTES));
  for (uintptr_t block = round_down(address, HEAP_ALIGNMENT); block >= lowest;
       block -= HEAP_ALIGNMENT)
    if (is_live(block)) return max_size(block + bytes_of(block), address) - address;
  return heap_recent_room(address);
}

bool heap_is_sealed(uintptr_t address) {
  struct heap_block block;
  return heap_block_near(address, &block) && block.is_freed;
}
