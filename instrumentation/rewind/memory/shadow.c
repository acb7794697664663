#include "rewind/memory/shadow.h"

#include "rewind/memory/regions.h"
#include "rewind/os/stock.h"

// ASan's fixed layout on x86-64 Linux.
#define SHADOW_OFFSET 0x7fff8000UL
#define SHADOW_SCALE 3
#define SHADOW ((struct range){SHADOW_OFFSET, SHADOW_OFFSET + (1UL << 47 >> SHADOW_SCALE)})

// A run may poison a reservation without mapping it, but not the allocator's, which is far larger.
#define MOST_COVERED_BYTES (1UL << 32)

static struct ranges snapshot_windows, run_windows;
static bool is_incomplete;

bool shadow_holds(struct range range) { return __asan_init && range_overlaps(range, SHADOW); }

static struct range window_of(struct range range) {
  return (struct range){round_down((range.start >> SHADOW_SCALE) + SHADOW_OFFSET, PAGE_BYTES),
                        round_up((range.end >> SHADOW_SCALE) + SHADOW_OFFSET, PAGE_BYTES)};
}

static void add_window(struct ranges *windows, struct range range) {
  if (!__asan_init || shadow_holds(range) || range.end > 1UL << 47) return;
  is_incomplete |= !ranges_have_room(windows, 1);
  if (!is_incomplete) ranges_add(windows, window_of(range));
}

void shadow_checkpoint(void) {
  for (const struct region *region = NULL; (region = regions_next(region, ALL_ADDRESSES));)
    if (!region->is_blank || range_bytes(region->range) <= MOST_COVERED_BYTES)
      add_window(&snapshot_windows, region->range);
}

void shadow_note_mapping(struct range range) { add_window(&run_windows, range); }

void shadow_forget_run(void) { run_windows.count = 0; }

static bool visit_all(const struct ranges *windows, bool (*visit)(struct range window)) {
  for (size_t i = 0; i < windows->count; i++)
    if (!visit(windows->items[i])) return false;
  return true;
}

bool shadow_visit_windows(bool (*visit)(struct range window)) {
  if (!__asan_init) return true;
  for (const struct region *region = NULL; (region = regions_next(region, ALL_ADDRESSES));)
    if (region->kind == REGION_STACK) add_window(&snapshot_windows, region->range);
  return !is_incomplete && visit_all(&snapshot_windows, visit) && visit_all(&run_windows, visit);
}
