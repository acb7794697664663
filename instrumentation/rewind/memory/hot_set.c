#include "rewind/memory/hot_set.h"

#include <sys/mman.h>

#include "base/syscall.h"
#include "rewind/memory/keeper.h"
#include "rewind/memory/regions.h"
#include "rewind/memory/restore.h"
#include "rewind/os/zone.h"

enum { MOST_PAGES = 1 << 14, INDEX_SLOTS = 2 * MOST_PAGES, COPIES_PER_CHUNK = 64 };

// The unit of cost is one look at an unchanged page. A page is shed when looking at it has cost
// about as much as getting it back would.
enum {
  SCAN_COST = 16384,  // Shared by the pages that come back together; a larger set has more of them.
  FAULT_COST = 8,
  BARRIER_COST = 1 << 17,
  RUNS_PER_SWEEP = 8,
};

struct hot_page {
  uintptr_t address;
  uint8_t *pristine;  // NULL if discarding the page restores it: it is anonymous and was all zero.
  uint32_t changed_in_run;
};

struct storage {
  struct hot_page pages[MOST_PAGES];
  uint16_t index[INDEX_SLOTS];  // Open addressing: a position in `pages` plus one, or 0.
  uint8_t *chunks[MOST_PAGES / COPIES_PER_CHUNK];
  _Alignas(PAGE_BYTES) uint8_t zeros[PAGE_BYTES];
};

static struct storage *set;
static size_t page_count, copy_count;
static uint32_t run;
static uint64_t wasted;

struct rseq_part {
  const uint8_t *live;
  uint8_t *pristine;
};
enum { RSEQ_BYTES = 32 };  // Aligned to as much, so within one page.
static struct rseq_part rseq;

bool hot_set_start(void) {
  set = zone_map(sizeof *set);
  return set != NULL;
}

size_t hot_set_size(void) { return page_count; }

static uint16_t *index_slot(uintptr_t address) {
  size_t slot = (address / PAGE_BYTES * 0x9e3779b97f4a7c15UL >> 40) % INDEX_SLOTS;
  while (set->index[slot] && set->pages[set->index[slot] - 1].address != address)
    slot = (slot + 1) % INDEX_SLOTS;
  return &set->index[slot];
}

bool hot_set_has(uintptr_t address) { return *index_slot(address) != 0; }

// Slots are emptied in reverse order of insertion, so no search passes over an emptied one.
static void clear_index(void) {
  for (size_t i = page_count; i-- > 0;) *index_slot(set->pages[i].address) = 0;
}

static void append(struct hot_page page) {
  set->pages[page_count++] = page;
  *index_slot(page.address) = page_count;
}

void hot_set_clear(void) {
  clear_index();
  for (size_t i = 0; i < COUNT_OF(set->chunks) && set->chunks[i]; i++) {
    zone_unmap(set->chunks[i], COPIES_PER_CHUNK * PAGE_BYTES);
    set->chunks[i] = NULL;
  }
  page_count = copy_count = wasted = 0;
  rseq = (struct rseq_part){0};
}

// Returns room for one copy, which is taken only when copy_count goes up.
static uint8_t *next_copy(void) {
  if (page_count == MOST_PAGES) return NULL;
  uint8_t **chunk = &set->chunks[copy_count / COPIES_PER_CHUNK];
  if (!*chunk) *chunk = zone_map(COPIES_PER_CHUNK * PAGE_BYTES);
  return *chunk ? *chunk + copy_count % COPIES_PER_CHUNK * PAGE_BYTES : NULL;
}

static bool is_discardable(uintptr_t address, const uint8_t *pristine) {
  const struct region *region = regions_next(NULL, (struct range){address, address + 1});
  return region && region_is_zero_filled(region) && restore_is_zero(pristine);
}

bool hot_set_add(uintptr_t address) {
  if (hot_set_has(address)) return true;
  uint8_t *copy = next_copy();
  if (!copy || !keeper_fetch(address, copy)) return false;
  if (is_discardable(address, copy)) copy = NULL;
  copy_count += copy != NULL;
  append((struct hot_page){address, copy, run});
  return true;
}

bool hot_set_pin(uintptr_t address) {
  if (hot_set_has(address)) return true;
  uint8_t *copy = next_copy();
  if (!copy) return false;
  bytes_copy(copy, (const void *)address, PAGE_BYTES);
  copy_count++;
  append((struct hot_page){address, copy, run});
  return true;
}

// glibc has had this since 2.35, and registers no area before.
extern __attribute__((weak, visibility("default"))) const ptrdiff_t __rseq_offset;

bool hot_set_pin_rseq(void) {
  if (!&__rseq_offset) return true;
  uintptr_t area = (uintptr_t)__builtin_thread_pointer() + __rseq_offset;
  uintptr_t page = round_down(area, PAGE_BYTES);
  if (!hot_set_pin(page)) return false;
  rseq.live = (const uint8_t *)area;
  rseq.pristine = set->pages[*index_slot(page) - 1].pristine + (area - page);
  return true;
}

void hot_set_visit(void (*visit)(uintptr_t address, const uint8_t *pristine)) {
  for (const struct hot_page *page = set->pages; page < set->pages + page_count; page++)
    visit(page->address, page->pristine ? page->pristine : set->zeros);
}

static void discard(struct range range) {
  if (!range_is_empty(range))
    raw_syscall(SYS_madvise, range.start, range_bytes(range), MADV_DONTNEED);
}

// Should a discard fail, the page would be written unnoticed. It fails only on locked memory, and
// a rewind has unlocked all.
static void shed_cold_pages(uint32_t idle_limit) {
  size_t count = page_count;
  struct range batch = {0, 0};
  clear_index();
  page_count = 0;
  for (size_t i = 0; i < count; i++) {
    struct hot_page page = set->pages[i];
    if (page.pristine || run - page.changed_in_run <= idle_limit) {
      append(page);
    } else if (page.address == batch.end) {
      batch.end += PAGE_BYTES;
    } else {
      discard(batch);
      batch = (struct range){page.address, page.address + PAGE_BYTES};
    }
  }
  discard(batch);
}

static void sweep(void) {
  uint32_t idle_limit = FAULT_COST + SCAN_COST / (page_count + 1);
  size_t cold_copies = 0, cold_zeros = 0;
  for (const struct hot_page *page = set->pages; page < set->pages + page_count; page++)
    if (run - page->changed_in_run > idle_limit) ++*(page->pristine ? &cold_copies : &cold_zeros);
  // A few pages are written in every run but end as they began. They would come straight back.
  if (4 * cold_copies > copy_count) wasted += cold_copies * RUNS_PER_SWEEP;
  if (cold_zeros) shed_cold_pages(idle_limit);
}

void hot_set_restore(void) {
  if (rseq.live) __builtin_memcpy(rseq.pristine, rseq.live, RSEQ_BYTES);
  run++;
  for (struct hot_page *page = set->pages, *end = page + page_count; page < end; page++) {
    void *memory = (void *)page->address;
    if (page->pristine ? restore_copy(memory, page->pristine) : restore_zeros(memory))
      page->changed_in_run = run;
  }
  if (run % RUNS_PER_SWEEP == 0) sweep();
}

bool hot_set_wants_new_barrier(void) { return wasted > BARRIER_COST; }
