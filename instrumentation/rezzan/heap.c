#include "rezzan/heap.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include "base/syscall.h"
#include "rezzan/heap_large.h"
#include "rezzan/heap_slots.h"
#include "rezzan/lock.h"
#include "rezzan/poison.h"
#include "rezzan/report.h"
#include "rezzan/seal.h"
#include "rezzan/words.h"

#define INLINE __attribute__((always_inline)) static inline

// More than any address space, and far from overflow.
#define MAX_BYTES (1UL << 47)

enum { LOOK_BACK_BYTES = 128 };

HEAP_HOT struct heap_usage heap_usage;

static bool is_byte_precise, has_protected_pages;
static size_t max_bytes = MAX_BYTES;
static size_t tiny_limit;  // Smaller blocks take the short way.
static uint64_t junk_word = REZZAN_JUNK;

void heap_init(void) {
  if (options.max_allocation_size_mb) max_bytes = (size_t)options.max_allocation_size_mb << 20;
  junk_word = (uint8_t)options.malloc_fill_byte * (UINT64_MAX / UINT8_MAX);
  if (options.redzone <= sizeof(struct header))
    tiny_limit = min_size(TINY_BYTES, options.max_malloc_fill_size) + 1;
  struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
  raw_syscall(SYS_getrlimit, RLIMIT_AS, &limit);
  small_init(limit.rlim_cur);
  large_init(limit.rlim_cur);
}

void heap_be_byte_precise(void) { is_byte_precise = true; }

static void drain(void) {
  large_drain();
  small_drain();
}

void heap_drain(void) {
  bool is_held = lock_enter();
  drain();
  lock_leave(is_held);
}

INLINE struct slot take(size_t bytes, unsigned alignment_log, bool is_large, size_t junk) {
  if (is_large) return (struct slot){large_allocate(bytes, 1UL << alignment_log), true};
  return small_allocate(bytes, alignment_log, junk);
}

INLINE void open_block(uintptr_t block, size_t bytes, enum heap_family family, trace_id trace,
                       struct header_place place) {
  struct header *header = header_of(block);
  header->facts = (struct header_facts){place.is_large ? 0 : bytes, family, trace, 0, REZZAN_MARK};
  header->token = rezzan_token((uintptr_t)&header->token, REZZAN_HEADER);
  header->place = place;
  header_set_state(block, REZZAN_HEADER_LIVE);
  heap_usage.live_blocks++;
  heap_usage.live_bytes += bytes;
}

// The first `junk_bytes` of the block are junk, and the rest is zero.
__attribute__((noinline)) static void *allocate_any(size_t bytes, size_t alignment,
                                                    enum heap_family family, trace_id trace,
                                                    size_t junk_bytes) {
  if (bytes > max_bytes || alignment > MAX_BYTES) return NULL;
  unsigned alignment_log = __builtin_ctzl(max_size(alignment, HEAP_ALIGNMENT));
  bool is_large = bytes >= HEAP_LARGE_BYTES || alignment_log > HEAP_SMALL_MAX_ALIGNMENT_LOG;
  size_t junk = round_up(min_size(bytes, junk_bytes), REZZAN_WORD);
  bool is_held = lock_enter();
  struct slot slot = take(bytes, alignment_log, is_large, junk);
  if (__builtin_expect(!slot.block, false)) {
    is_large ? large_drain() : drain();
    slot = take(bytes, alignment_log, is_large, junk);
  }
  uintptr_t block = slot.block;
  if (block) {
    open_block(block, bytes, family, trace,
               (struct header_place){.link = is_large ? header_of(block)->place.link : 0,
                                     .alignment_log = alignment_log,
                                     .has_asked_alignment = alignment != 0,
                                     .is_large = is_large,
                                     .is_fresh = slot.is_fresh,
                                     .mark = REZZAN_MARK});
    words_fill(block, block + junk, junk_word, 0);
    if (is_byte_precise) set_boundary(block + bytes);
  }
  lock_leave(is_held);
  return (void *)block;
}

// Most blocks are tiny, and most programs have one thread.
INLINE void *allocate(size_t bytes, size_t alignment, enum heap_family family, trace_id trace,
                      bool is_zeroed) {
  uintptr_t block = 0;
  if (bytes - 1 < TINY_BYTES && bytes < tiny_limit && !alignment && __libc_single_threaded)
    block = slots_take_tiny(bytes);
  if (__builtin_expect(!block, false))
    return allocate_any(bytes, alignment, family, trace,
                        is_zeroed ? 0 : options.max_malloc_fill_size);
  open_block(block, bytes, family, trace,
             (struct header_place){.alignment_log = MIN_ALIGNMENT_LOG, .mark = REZZAN_MARK});
  uintptr_t end = block + round_up(bytes, REZZAN_WORD);
  slots_fill_tiny(block, end - REZZAN_WORD, is_zeroed ? 0 : junk_word, 0);
  *word_at(end) = rezzan_token(end, REZZAN_HEAP);
  if (is_byte_precise) set_boundary(block + bytes);
  return (void *)block;
}

void *heap_allocate(size_t bytes, size_t alignment, enum heap_family family, trace_id trace) {
  return allocate(bytes, alignment, family, trace, false);
}

void *heap_allocate_zeroed(size_t bytes, trace_id trace) {
  return allocate(bytes, 0, HEAP_MALLOC, trace, true);
}

// A pointer into nowhere faults here, as it would in libc's free. One to the start of a mapping
// is merely wrong.
static inline bool may_read_header(uintptr_t address) {
  return address % HEAP_ALIGNMENT == 0 && address >= PAGE_BYTES &&
         (address % PAGE_BYTES >= sizeof(struct header) ||
          memory_is_readable(address - sizeof(struct header)));
}

static inline size_t bytes_of(uintptr_t block) {
  return header_of(block)->place.is_large ? large_bytes(block) : header_of(block)->facts.bytes;
}

static inline size_t alignment_of(uintptr_t block) {
  struct header_place place = header_of(block)->place;
  return (size_t)place.has_asked_alignment << place.alignment_log;
}

static inline struct heap_block describe(uintptr_t block) {
  const struct header *header = header_of(block);
  return (struct heap_block){.begin = block,
                             .bytes = bytes_of(block),
                             .alignment = alignment_of(block),
                             .family = header->facts.family,
                             .is_freed = header_has_state(block, REZZAN_HEADER_FREED),
                             .is_ignored = header->place.is_ignored,
                             .is_old = header->place.is_old,
                             .allocated = header->facts.allocated,
                             .freed = header->facts.freed};
}

// Takes back what the program did to a block's pages.
__attribute__((noinline)) static void reclaim(uintptr_t block, size_t bytes) {
  uintptr_t first = round_up(block, PAGE_BYTES), end = round_down(block + bytes, PAGE_BYTES);
  if (has_protected_pages && first < end)
    raw_syscall(SYS_mprotect, first, end - first, PROT_READ | PROT_WRITE);
  if (poison_is_used) poison_forget((struct range){block, block + bytes});
}

INLINE void close_block(uintptr_t block, size_t bytes, trace_id trace) {
  heap_usage.live_blocks--;
  heap_usage.live_bytes -= bytes;
  if (header_of(block)->place.is_old) heap_usage.old_blocks--;
  if (trace) header_of(block)->facts.freed = trace;
  header_set_state(block, REZZAN_HEADER_FREED);
}

// Returns false if the block is not live.
INLINE bool release(uintptr_t block, trace_id trace) {
  struct header *header = header_of(block);
  bool is_held = lock_enter();
  // Another thread may have freed it since it was looked at.
  bool is_live = header_has_state(block, REZZAN_HEADER_LIVE);
  if (is_live) {
    size_t bytes = bytes_of(block);
    if (has_protected_pages | poison_is_used) reclaim(block, bytes);
    close_block(block, bytes, trace);
    header->place.is_large ? large_free(block) : small_free(block);
  }
  lock_leave(is_held);
  return is_live;
}

__attribute__((noinline)) static void judge_mismatch(uintptr_t address, enum heap_family family,
                                                     size_t alignment) {
  struct heap_block block = describe(address);
  if (block.family != family && options.alloc_dealloc_mismatch)
    report_mismatched_free(address, block.family, family);
  else if (block.family == family && options.new_delete_type_mismatch)
    report_mismatched_type(&block, block.bytes, alignment);
}

__attribute__((noinline)) static void free_any(uintptr_t block, enum heap_family family,
                                               size_t alignment, trace_id trace) {
  bool is_live = may_read_header(block) && header_is_live(block);
  if (is_live && (header_of(block)->facts.family != family ||
                  (family != HEAP_MALLOC &&
                   alignment_of(block) != (alignment ? max_size(alignment, HEAP_ALIGNMENT) : 0))))
    judge_mismatch(block, family, alignment);
  if (!is_live || !release(block, trace)) report_bad_free(block);
}

// An ordinary tiny block, whose header is in its own page.
INLINE bool is_plain(uintptr_t block, enum heap_family family) {
  const struct header *header = header_of(block);
  return block % HEAP_ALIGNMENT == 0 && block % PAGE_BYTES >= sizeof *header &&
         block >= PAGE_BYTES && header_is_live(block) && header->facts.family == family &&
         !header->place.is_large && !header->place.has_asked_alignment &&
         header->facts.bytes <= TINY_BYTES;
}

INLINE void free_block(uintptr_t block, enum heap_family family, size_t alignment, trace_id trace) {
  if (__builtin_expect(
          alignment || poison_is_used || !__libc_single_threaded || !is_plain(block, family),
          false)) {
    free_any(block, family, alignment, trace);
    return;
  }
  size_t bytes = header_of(block)->facts.bytes;
  __builtin_assume(bytes <= TINY_BYTES);
  close_block(block, bytes, trace);
  slots_fill_tiny(block, block + round_up(bytes, REZZAN_WORD), rezzan_token(block, REZZAN_HEAP),
                  REZZAN_WORD);
  if (slots_quarantine(block, class_for(bytes).capacity)) small_shrink_quarantine();
}

void heap_free(void *pointer, trace_id trace) {
  free_block((uintptr_t)pointer, HEAP_MALLOC, 0, trace);
}

void heap_delete(void *pointer, enum heap_family family, size_t alignment, trace_id trace) {
  free_block((uintptr_t)pointer, family, alignment, trace);
}

bool heap_block_at(uintptr_t address, struct heap_block *block) {
  if (!may_read_header(address) || !(header_is_live(address) || header_is_freed(address)))
    return false;
  *block = describe(address);
  return true;
}

// Between two blocks, a live one is the better guess, and then the nearer one.
static uintptr_t small_block_near(struct range area, uintptr_t address) {
  uintptr_t below = 0, above;
  while ((above = small_next_block(area, below)) && above <= address) below = above;
  if (!below || !above) return below | above;
  uintptr_t end = below + bytes_of(below);
  if (address < end) return below;
  if (header_is_live(below) != header_is_live(above)) return header_is_live(below) ? below : above;
  return above - address < address - end ? above : below;
}

bool heap_block_near(uintptr_t address, struct heap_block *block) {
  bool is_held = lock_enter();
  struct range area = small_area_of(address);
  bool is_found = heap_block_at(
      area.end ? small_block_near(area, address) : large_block_around(address), block);
  lock_leave(is_held);
  return is_found;
}

bool heap_live_block_around(uintptr_t address, struct heap_block *block) {
  if (!heap_has(address)) return false;
  bool is_readable = (!seal_is_used() && small_area_of(address).end) || memory_probe(address - 1);
  return ((is_readable && heap_block_at(address, block)) || heap_block_near(address, block)) &&
         !block->is_freed && address - block->begin < max_size(block->bytes, 1);
}

bool heap_has(uintptr_t address) {
  bool is_held = lock_enter();
  bool is_found = small_area_of(address).end || large_block_around(address);
  lock_leave(is_held);
  return is_found;
}

static inline void visit_if_live(uintptr_t address, heap_visitor *visit, void *context) {
  if (!header_is_live(address)) return;
  struct heap_block block = describe(address);
  visit(&block, context);
}

// The kernel hands out addresses downwards, so the newest mappings come first.
void heap_each_live(heap_visitor *visit, void *context) {
  for (uintptr_t block = 0; (block = large_older_block(block));)
    visit_if_live(block, visit, context);
  for (struct range area = {0, 0}; (area = small_older_area(area)).end;)
    for (uintptr_t block = 0; (block = small_next_block(area, block));)
      visit_if_live(block, visit, context);
}

void heap_ignore(uintptr_t block) {
  bool is_held = lock_enter();
  header_of(block)->place.is_ignored = true;
  lock_leave(is_held);
}

void heap_age(uintptr_t block) {
  heap_usage.old_blocks += !header_of(block)->place.is_old;
  header_of(block)->place.is_old = true;
}

void heap_set_trace(uintptr_t block, trace_id allocated) {
  header_of(block)->facts.allocated = allocated;
}

// A buffer often follows a small record at the start of its block.
size_t heap_known_room(uintptr_t address) {
  if (poison_is_used) return 0;
  uintptr_t lowest = max_size(round_down(address, PAGE_BYTES) + sizeof(struct header),
                              address - min_size(address, LOOK_BACK_BYTES));
  for (uintptr_t block = round_down(address, HEAP_ALIGNMENT); block >= lowest;
       block -= HEAP_ALIGNMENT)
    if (header_is_live(block)) return max_size(block + bytes_of(block), address) - address;
  return heap_recent_room(address);
}

bool heap_is_sealed(uintptr_t address) {
  if (!seal_is_used() && small_area_of(address).end) return false;
  struct heap_block block;
  return heap_block_near(address, &block) && block.is_freed;
}

bool heap_is_plainly_writable(uintptr_t word) {
  return !has_protected_pages && !seal_is_used() && small_area_of(word).end;
}

bool heap_has_protected_pages(void) { return has_protected_pages; }

void heap_note_protection(uintptr_t address) {
  if (!has_protected_pages && heap_has(address)) has_protected_pages = true;
}

struct heap_extent heap_extent(void) {
  struct heap_extent small = small_extent(), large = large_extent();
  return (struct heap_extent){small.mapped_bytes + large.mapped_bytes,
                              small.quarantine_bytes + large.quarantine_bytes};
}
