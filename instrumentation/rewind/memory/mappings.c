#include "rewind/memory/mappings.h"

#include "base/syscall.h"
#include "rewind/memory/forecast.h"
#include "rewind/memory/pagemap.h"
#include "rewind/memory/regions.h"
#include "rewind/memory/shadow.h"
#include "rewind/os/zone.h"
#include "vfs/host.h"

enum { MOST_TAKEN = 256 };
#define MOST_COPIED_BYTES (16UL << 20)
#define ANONYMOUS_HERE (MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED)

// A piece of one region that the run has taken over.
struct piece {
  struct range range;
  const struct region *region;
  void *parking;  // NULL if the region is blank.
};

static struct ranges owned, taken, reprotected;
static struct piece pieces[MOST_TAKEN];
static size_t piece_count;

bool mappings_have_room(void) { return ranges_have_room(&owned, 4); }

void mappings_note_mapped(struct range range) {
  ranges_add(&owned, range);
  shadow_note_mapping(range);
  forecast_note_change(range, true);
}

void mappings_note_unmapped(struct range range) {
  ranges_remove(&owned, range);
  forecast_note_change(range, false);
}

struct range mappings_first_not_owned(struct range range) {
  return ranges_first_gap(&owned, range);
}

bool mappings_are_untouched(struct range range) {
  return !ranges_overlap(&taken, range) && !ranges_overlap(&reprotected, range);
}

typedef bool piece_visitor(const struct region *region, struct range range, int argument);

// Visits the snapshot memory in `range` that is still in its place.
static bool visit_pieces(struct range range, piece_visitor *visit, int argument) {
  for (const struct region *region = NULL; (region = regions_next(region, range));) {
    struct range rest = range_common(region->range, range);
    for (struct range piece; !range_is_empty(piece = ranges_first_gap(&taken, rest));) {
      if (region->kind == REGION_FOREIGN || !visit(region, piece, argument)) return false;
      rest.start = piece.end;
    }
  }
  return true;
}

static bool move(uintptr_t from, uintptr_t to, size_t bytes, int flags) {
  flags |= MREMAP_MAYMOVE | MREMAP_FIXED;
  return raw_syscall(SYS_mremap, from, bytes, bytes, flags, to) == (long)to;
}

static bool park(struct piece *piece, int flags) {
  size_t bytes = range_bytes(piece->range);
  piece->parking = zone_reserve_for(piece->range);
  if (!piece->parking) return false;
  if (move(piece->range.start, (uintptr_t)piece->parking, bytes, flags)) return true;
  zone_unmap(piece->parking, bytes);
  return false;
}

static bool copy_back(const struct piece *piece, int protection) {
  size_t bytes = range_bytes(piece->range);
  return range_protect(piece->range, PROT_READ | PROT_WRITE) &&
         raw_syscall(SYS_mprotect, piece->parking, bytes, protection | PROT_READ) == 0 &&
         host_copy((void *)piece->range.start, piece->parking, bytes) == 0 &&
         range_protect(piece->range, protection);
}

static bool take_piece(const struct region *region, struct range range, int takeover) {
  bool needs_copy = takeover == TAKE_CONTENTS && !region->is_blank;
  // The stack grows, and the break moves, only where something is mapped.
  if (region->kind == REGION_STACK || (region->kind == REGION_HEAP && takeover == TAKE_PLACE))
    return false;
  if (needs_copy && (region->kind == REGION_SHARED || range_bytes(range) > MOST_COPIED_BYTES))
    return false;
  if (piece_count == MOST_TAKEN || !mappings_have_room()) return false;
  if (needs_copy && !mappings_note_protection(range)) return false;
  struct piece *piece = &pieces[piece_count];
  *piece = (struct piece){range, region, NULL};
  if (!region->is_blank && !park(piece, takeover == TAKE_PLACE ? 0 : MREMAP_DONTUNMAP))
    return false;
  piece_count++;
  ranges_add(&taken, range);
  mappings_note_mapped(range);
  return !needs_copy || copy_back(piece, region->protection);
}

static bool is_as_protected(const struct region *region, struct range range, int unused) {
  (void)region, (void)unused;
  return !ranges_overlap(&reprotected, range);
}

bool mappings_take_over(struct range range, enum takeover takeover) {
  return (takeover != TAKE_CONTENTS || visit_pieces(range, is_as_protected, 0)) &&
         visit_pieces(range, take_piece, takeover);
}

bool mappings_note_protection(struct range range) {
  if (!ranges_have_room(&reprotected, 1)) return false;
  ranges_add(&reprotected, range);
  return true;
}

// Only memory that was writable at the snapshot is scanned, so no other may be written in place.
static bool prepare_piece(const struct region *region, struct range range, int protection) {
  bool opens = (protection & ~region->protection & PROT_WRITE) && region->kind != REGION_SHARED;
  if (opens || region->is_blank) return take_piece(region, range, TAKE_CONTENTS);
  return mappings_note_protection(range);
}

bool mappings_prepare_protection(struct range range, int protection) {
  return visit_pieces(range, prepare_piece, protection);
}

static bool zero_page(uintptr_t address) {
  bytes_fill((void *)address, 0, PAGE_BYTES);
  return true;
}

static bool is_zeroed_in_place(const struct region *region, struct range range) {
  return region_is_zero_filled(region) && region_is_state(region) &&
         is_as_protected(region, range, 0);
}

static bool discard_pages(struct range range) {
  return range_is_empty(range) ||
         raw_syscall(SYS_madvise, range.start, range_bytes(range), MADV_DONTNEED) == 0;
}

// Where the kernel may go on discarding: past the last piece that was zeroed in place.
static uintptr_t discarded_end;

static bool discard_piece(const struct region *region, struct range range, int unused) {
  (void)unused;
  if (region->is_blank || region->kind == REGION_SHARED) return true;
  if (!is_zeroed_in_place(region, range)) return take_piece(region, range, TAKE_MAPPING);
  struct range before = {discarded_end, range.start};
  discarded_end = range.end;
  return discard_pages(before) && pagemap_visit(range, PAGES_POPULATED, zero_page);
}

bool mappings_discard(struct range range) {
  discarded_end = range.start;
  return visit_pieces(range, discard_piece, 0) &&
         discard_pages((struct range){discarded_end, range.end});
}

// One call undoes all pieces of a blank region. An allocator takes dozens in each run.
static bool reserve_again(const struct region *region) {
  struct range range = region->range;
  if (!ranges_overlap(&taken, range)) return true;
  ranges_remove(&taken, range);
  int flags = ANONYMOUS_HERE | (region->is_uncharged ? MAP_NORESERVE : 0);
  return raw_syscall(SYS_mmap, range.start, range_bytes(range), PROT_NONE, flags, -1, 0) ==
         (long)range.start;
}

static bool put_back(const struct piece *piece) {
  if (!piece->parking) return reserve_again(piece->region);
  size_t bytes = range_bytes(piece->range);
  bool is_back = move((uintptr_t)piece->parking, piece->range.start, bytes, 0);
  zone_unmap(piece->parking, bytes);
  return is_back;
}

static bool reprotect(const struct region *region, struct range range, int unused) {
  (void)unused;
  return range_protect(range, region->protection);
}

// Where a piece was taken, putting it back removes what the run has mapped.
static bool unmap_unless_taken(struct range rest) {
  for (struct range part; !range_is_empty(part = ranges_first_gap(&taken, rest));) {
    if (raw_syscall(SYS_munmap, part.start, range_bytes(part)) < 0) return false;
    rest.start = part.end;
  }
  return true;
}

bool mappings_rewind(void) {
  bool is_whole = true;
  for (size_t i = 0; i < owned.count; i++) is_whole &= unmap_unless_taken(owned.items[i]);
  while (piece_count > 0) is_whole &= put_back(&pieces[--piece_count]);
  owned.count = taken.count = 0;
  forecast_begin_run();
  while (reprotected.count > 0)
    is_whole &= visit_pieces(reprotected.items[--reprotected.count], reprotect, 0);
  return is_whole;
}
