#include "rezzan/heap_large.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include "base/syscall.h"
#include "rezzan/poison.h"
#include "rezzan/words.h"

enum {
  REDZONE_BYTES = 2048,
  // Sealed blocks hold almost no memory, so their quarantine is this many times as large.
  QUARANTINE_FACTOR = 16,
  // Under a limit on address space, they get at most this fraction of it.
  LIMIT_DIVISOR = 16,
};

// At the start of each mapping.
struct mapping {
  struct mapping *newer, *older;
  size_t mapped_bytes;
  uintptr_t block;
  size_t bytes;
};

// Circular lists: the head's `newer` is the oldest entry.
HEAP_HOT static struct mapping live = {.newer = &live, .older = &live};
HEAP_HOT static struct mapping sealed = {.newer = &sealed, .older = &sealed};
static size_t address_space_limit = RLIM_INFINITY;

// Some live blocks, so that range checks need not read them. Written under the lock and read
// without: a torn entry can only make a check pass.
HEAP_HOT static volatile struct range recent[4];
HEAP_HOT static size_t allocations;

void large_init(size_t limit) { address_space_limit = limit; }

// A head's `mapped_bytes` is the sum over its list.
static void append(struct mapping *head, struct mapping *mapping) {
  mapping->newer = head;
  mapping->older = head->older;
  head->older->newer = mapping;
  head->older = mapping;
  head->mapped_bytes += mapping->mapped_bytes;
}

static void detach(struct mapping *head, struct mapping *mapping) {
  mapping->older->newer = mapping->newer;
  mapping->newer->older = mapping->older;
  head->mapped_bytes -= mapping->mapped_bytes;
}

static struct mapping *mapping_of(uintptr_t block) { return (struct mapping *)header_link(block); }

uintptr_t large_allocate(size_t bytes, size_t alignment) {
  size_t mapped_bytes =
      round_up(max_size(alignment, REDZONE_BYTES) + bytes + REDZONE_BYTES, PAGE_BYTES);
  uintptr_t begin = memory_map(mapped_bytes);
  if (!begin) return 0;
  uintptr_t block = round_up(begin + REDZONE_BYTES, alignment);
  uintptr_t end = round_up(block + bytes, REZZAN_WORD);
  struct mapping *mapping = (struct mapping *)begin;
  *mapping = (struct mapping){.mapped_bytes = mapped_bytes, .block = block, .bytes = bytes};
  append(&live, mapping);
  words_fill_tokens(max_size((uintptr_t)(mapping + 1), block - PAGE_BYTES), block, REZZAN_HEAP);
  words_fill_tokens(end, round_up(block + bytes + REDZONE_BYTES, PAGE_BYTES), REZZAN_HEAP);
  header_set_link(block, begin);
  volatile struct range *entry = &recent[allocations++ % COUNT_OF(recent)];
  entry->begin = block;
  entry->end = block + bytes;
  return block;
}

static void release_oldest(void) {
  struct mapping *mapping = sealed.newer;
  detach(&sealed, mapping);
  memory_unmap((uintptr_t)mapping, mapping->mapped_bytes);
}

void large_free(uintptr_t block) {
  struct mapping *mapping = mapping_of(block);
  for (size_t i = 0; i < COUNT_OF(recent); i++)
    if (recent[i].begin == block) recent[i].end = 0;
  detach(&live, mapping);
  append(&sealed, mapping);
  size_t budget = (size_t)options.quarantine_size_mb << 20;
  // After a fault there is no way to go on. If that is wanted, tokens cover as much as the
  // quarantine may hold.
  uintptr_t end = (uintptr_t)mapping + mapping->mapped_bytes;
  uintptr_t first_sealed = round_up(block + (options.halt_on_error ? 0 : budget), PAGE_BYTES);
  words_fill_tokens(block, min_size(first_sealed, end), REZZAN_HEAP);
  if (first_sealed < end)
    raw_syscall(SYS_mmap, first_sealed, end - first_sealed, PROT_NONE,
                MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (options.halt_on_error) budget *= QUARANTINE_FACTOR;
  // The newest block stays whatever its size, unless address space is scarce.
  if (budget) budget = max_size(budget, mapping->mapped_bytes);
  while (sealed.mapped_bytes > min_size(budget, address_space_limit / LIMIT_DIVISOR))
    release_oldest();
}

void large_drain(void) {
  while (sealed.mapped_bytes) release_oldest();
}

size_t large_bytes(uintptr_t block) { return mapping_of(block)->bytes; }

static uintptr_t search(const struct mapping *head, uintptr_t address) {
  for (const struct mapping *each = head->newer; each != head; each = each->newer)
    if (address - (uintptr_t)each < each->mapped_bytes) return each->block;
  return 0;
}

uintptr_t large_block_around(uintptr_t address) {
  uintptr_t block = search(&live, address);
  return block ? block : search(&sealed, address);
}

uintptr_t large_older_block(uintptr_t block) {
  return (block ? mapping_of(block) : &live)->older->block;
}

struct heap_extent large_extent(void) {
  return (struct heap_extent){live.mapped_bytes + sealed.mapped_bytes, sealed.mapped_bytes};
}

size_t heap_recent_room(uintptr_t address) {
  if (poison_is_used) return 0;
  for (size_t i = 0; i < COUNT_OF(recent); i++) {
    uintptr_t begin = recent[i].begin, end = recent[i].end;
    if (address >= begin && address < end) return end - address;
  }
  return 0;
}
