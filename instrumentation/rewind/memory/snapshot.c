#include "rewind/memory/snapshot.h"

#include <sys/mman.h>

#include "base/syscall.h"
#include "rewind/memory/heap.h"
#include "rewind/memory/hot_set.h"
#include "rewind/memory/keeper.h"
#include "rewind/memory/mappings.h"
#include "rewind/memory/pagemap.h"
#include "rewind/memory/regions.h"
#include "rewind/memory/restore.h"
#include "rewind/memory/seals.h"
#include "rewind/memory/shadow.h"
#include "rewind/memory/spares.h"
#include "rewind/os/modules.h"
#include "rewind/run/observe.h"
#include "rewind/run/run.h"

static uint64_t known_faults;
static bool watches_startup;

const char *snapshot_start(void) {
  restore_choose_routines();
  return pagemap_open();
}

void snapshot_watch_startup(void) { watches_startup = keeper_start(); }

static bool observe_startup_page(uintptr_t address) {
  _Alignas(uint64_t) uint8_t before[PAGE_BYTES];
  if (!keeper_fetch(address, before)) return false;
  observe_page(address, before);
  return true;
}

// Globals that start-up changes need no restoring, but users expect to find them in the profile.
static void observe_startup(void) {
  for (size_t i = 0; modules_at(i); i++) {
    struct range range = {modules_at(i)->start, modules_at(i)->end};
    for (const struct region *region = NULL; (region = regions_next(region, range));)
      if (region_is_state(region))
        pagemap_visit(range_common(region->range, range), PAGES_WRITTEN, observe_startup_page);
  }
}

// Starts over with a new keeper and an empty hot set. Memory must be as it was at the snapshot.
static bool raise_barrier(void) {
  hot_set_clear();
  known_faults = 0;
  if (!keeper_start()) return false;
  for (const struct region *region = NULL; (region = regions_next(region, ALL_ADDRESSES));)
    if (region->is_lost_by_fork && region_is_state(region) &&
        !pagemap_visit(region->range, PAGES_WRITTEN, hot_set_pin))
      return false;
  return hot_set_pin_rseq();
}

const char *snapshot_take(void) {
  const char *problem = regions_read();
  if (problem) return problem;
  if (watches_startup) observe_startup();
  heap_checkpoint();
  spares_checkpoint();
  shadow_checkpoint();
  return hot_set_start() && raise_barrier() ? NULL : "there is no memory for a snapshot";
}

bool snapshot_undo_mappings(void) {
  spares_rewind();
  bool is_whole = mappings_rewind();
  is_whole &= seals_rewind();
  return heap_rewind() && is_whole;
}

// A small range is often hot from end to end, and then the kernel need not be asked.
static bool add_written_pages(struct range range) {
  while (!range_is_empty(range) && hot_set_has(range.start)) range.start += PAGE_BYTES;
  return pagemap_visit(range, PAGES_WRITTEN, hot_set_add);
}

static bool complete_hot_set(void) {
  regions_follow_stack();
  struct range batch = {0, 0};
  for (const struct region *region = NULL; (region = regions_next(region, ALL_ADDRESSES));) {
    if (!region_is_state(region) || region->is_vast) continue;
    if (region->range.start != batch.end) {
      if (!add_written_pages(batch)) return false;
      batch.start = region->range.start;
    }
    batch.end = region->range.end;
  }
  return add_written_pages(batch) && shadow_visit_windows(add_written_pages);
}

bool snapshot_restore(uint64_t faults, bool observe) {
  spares_end_run(faults != known_faults);
  if (faults != known_faults) {
    if (known_faults) run.seen->page_faults += faults - known_faults;
    known_faults = faults;
    seals_forget();
    if (!complete_hot_set() || !heap_follow_faults()) return false;
  }
  shadow_forget_run();
  if (observe) hot_set_visit(observe_page);
  hot_set_restore();
  run.seen->restored_pages = hot_set_size();
  return !hot_set_wants_new_barrier() || raise_barrier();
}
