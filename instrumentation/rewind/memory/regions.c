#include "rewind/memory/regions.h"

#include "base/syscall.h"
#include "rewind/memory/shadow.h"
#include "rewind/os/maps.h"
#include "rewind/os/modules.h"
#include "rewind/os/zone.h"

enum { MOST_REGIONS = 65536 };  // The kernel's usual vm.max_map_count is just below.
#define MOST_SCANNED_BYTES (16UL << 30)

static struct region *regions, *stack;
static uintptr_t first_stack_start;
static size_t count;
static const char *problem;

static enum region_kind kind_of(const struct mapping *mapping) {
  if (mapping->is_shared) return REGION_SHARED;
  if (mapping->inode) return REGION_FILE;
  if (string_equal(mapping->name, "[heap]")) return REGION_HEAP;
  if (string_equal(mapping->name, "[stack]")) return REGION_STACK;
  bool is_unnamed = !mapping->name[0] || string_after(mapping->name, "[anon:");
  return is_unnamed ? REGION_ANONYMOUS : REGION_FOREIGN;
}

static void judge(const struct region *region, const struct mapping *mapping) {
  if (!region_is_state(region)) return;
  // KSM makes a written page look shared again.
  if (mapping->is_mergeable) problem = "the program has memory that KSM may merge";
  if (mapping->is_hugetlb) problem = "the program has private huge pages";
  if (region->is_vast && !shadow_holds(region->range))
    problem = "the program has a writable mapping of more than 16 GiB";
}

static void add(const struct mapping *mapping, struct range range, enum region_kind kind) {
  if (range_is_empty(range)) return;
  if (count == MOST_REGIONS) {
    problem = "the program has more than 65,536 mappings";
    return;
  }
  struct region *region = &regions[count++];
  *region =
      (struct region){range, kind, mapping->protection, .is_uncharged = mapping->is_uncharged,
                      .is_lost_by_fork = mapping->is_wiped_by_fork || mapping->is_dropped_by_fork};
  region->is_blank = kind == REGION_ANONYMOUS && !mapping->protection && !mapping->has_own_pages;
  region->is_vast = range_bytes(range) > MOST_SCANNED_BYTES || shadow_holds(range);
  if (kind == REGION_STACK) {
    stack = region;
    first_stack_start = range.start;
  }
  judge(region, mapping);
}

// The kernel merges our zero-filled data with an anonymous neighbour.
static void note(const struct mapping *mapping, void *context) {
  (void)context;
  struct range all = mapping->range, own = modules_own_range();
  if (range_overlaps(all, ZONE)) return;
  add(mapping, range_common(all, (struct range){0, own.start}), kind_of(mapping));
  add(mapping, range_common(all, own), REGION_FOREIGN);
  add(mapping, range_common(all, (struct range){own.end, UINTPTR_MAX}), kind_of(mapping));
}

const char *regions_read(void) {
  regions = zone_map(MOST_REGIONS * sizeof *regions);
  if (!regions) return "there is no memory for a snapshot";
  return maps_visit_in_detail(note, NULL) ? problem : "/proc/self/smaps cannot be read";
}

static const struct region *first_ending_after(uintptr_t address) {
  size_t low = 0, high = count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (regions[middle].range.end <= address) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return &regions[low];
}

const struct region *regions_next(const struct region *previous, struct range range) {
  const struct region *next = previous ? previous + 1 : first_ending_after(range.start);
  return next < regions + count && range_overlaps(next->range, range) ? next : NULL;
}

// msync fails on a range with a hole, and the kernel keeps a gap below the stack.
static bool stack_has_more(size_t bytes) {
  return raw_syscall(SYS_msync, stack->range.start - bytes, bytes, MS_ASYNC) == 0;
}

void regions_follow_stack(void) {
  for (size_t step = PAGE_BYTES; stack && step >= PAGE_BYTES;) {
    if (stack_has_more(step)) {
      stack->range.start -= step;
      step *= 2;
    } else {
      step /= 2;
    }
  }
}

// It cannot grow past this library, which no run may unmap.
bool regions_stack_may_reach(struct range range) {
  uintptr_t own = modules_own_range().start;
  return !range_is_empty(range) && (range.end > own || first_stack_start < own);
}

struct range regions_stack_beyond(size_t bytes) {
  regions_follow_stack();
  if (!stack || bytes >= range_bytes(stack->range)) return (struct range){0, 0};
  uintptr_t lowest = round_up(stack->range.end - bytes, PAGE_BYTES);
  return (struct range){stack->range.start, min_size(lowest, first_stack_start)};
}
