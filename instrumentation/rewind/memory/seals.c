#include "rewind/memory/seals.h"

#include "base/syscall.h"
#include "rewind/memory/hot_set.h"
#include "rewind/memory/pagemap.h"
#include "rewind/memory/regions.h"

// Below this, filling and restoring the pages is cheaper than two system calls.
#define FEWEST_BYTES (64UL << 10)

static struct ranges unused;  // The process's: had no pages when it was last looked at.
static struct ranges sealed;  // The run's.
static bool is_allowed = true;
static uintptr_t populated_end;

static bool note_populated(uintptr_t page) {
  populated_end = page + PAGE_BYTES;
  return true;
}

static struct range unused_end_of(struct range range) {
  FOR_EACH_PART(part, &unused, range) {
    if (part.end == range.end) return part;
  }
  uintptr_t start = range.end;
  while (start > range.start && !hot_set_has(start - PAGE_BYTES)) start -= PAGE_BYTES;
  range.start = populated_end = start;
  if (range_bytes(range) < FEWEST_BYTES) return range;
  range.start = pagemap_visit(range, PAGES_POPULATED, note_populated) ? populated_end : range.end;
  if (ranges_have_room(&unused, 1)) ranges_add(&unused, range);
  return range;
}

uintptr_t seals_cover_end(struct range range) {
  if (!is_allowed || !ranges_have_room(&sealed, 1)) return range.end;
  range = unused_end_of(range);
  if (range_bytes(range) < FEWEST_BYTES) return range.end;
  is_allowed = raw_syscall(SYS_madvise, range.start, range_bytes(range), MADV_GUARD_INSTALL) == 0;
  if (!is_allowed) return range.end;
  ranges_add(&sealed, range);
  return range.start;
}

void seals_note_foreign_guard(void) { is_allowed = false; }

// Neighbours in one mapping share a call.
static bool may_join(struct range lower, struct range upper) {
  const struct region *region = regions_next(NULL, upper);
  return upper.start - lower.end < FEWEST_BYTES && region->range.start <= lower.start;
}

bool seals_rewind(void) {
  bool is_whole = true;
  while (sealed.count) {
    struct range range = sealed.items[--sealed.count];
    while (sealed.count && may_join(sealed.items[sealed.count - 1], range))
      range.start = sealed.items[--sealed.count].start;
    is_whole &= raw_syscall(SYS_madvise, range.start, range_bytes(range), MADV_GUARD_REMOVE) == 0;
  }
  return is_whole;
}

// The faults may have been in those pages, which should then join the hot set.
void seals_forget(void) { unused.count = 0; }
