#include "rewind/os/ranges.h"

// Replaces items[first..last) with `count` others.
static void splice(struct ranges *set, size_t first, size_t last, const struct range *others,
                   size_t count) {
  __builtin_memmove(&set->items[first + count], &set->items[last],
                    (set->count - last) * sizeof(struct range));
  for (size_t i = 0; i < count; i++) set->items[first + i] = others[i];
  set->count += count - (last - first);
}

static size_t first_ending_after(const struct ranges *set, uintptr_t address) {
  size_t low = 0, high = set->count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (set->items[middle].end <= address) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

void ranges_add(struct ranges *set, struct range range) {
  if (range_is_empty(range)) return;
  size_t first = first_ending_after(set, range.start), last;
  if (first > 0 && set->items[first - 1].end == range.start) first--;
  for (last = first; last < set->count && set->items[last].start <= range.end; last++) {
    range.start = min_size(range.start, set->items[last].start);
    range.end = max_size(range.end, set->items[last].end);
  }
  splice(set, first, last, &range, 1);
}

void ranges_remove(struct ranges *set, struct range range) {
  if (range_is_empty(range)) return;
  size_t first = first_ending_after(set, range.start), last = first;
  while (last < set->count && set->items[last].start < range.end) last++;
  if (first == last) return;
  struct range below = {set->items[first].start, range.start};
  struct range above = {range.end, set->items[last - 1].end};
  struct range rest[2];
  size_t count = 0;
  if (!range_is_empty(below)) rest[count++] = below;
  if (!range_is_empty(above)) rest[count++] = above;
  splice(set, first, last, rest, count);
}

struct range ranges_first_gap(const struct ranges *set, struct range range) {
  size_t index = first_ending_after(set, range.start);
  if (index < set->count && set->items[index].start <= range.start)
    range.start = set->items[index++].end;
  if (index < set->count) range.end = min_size(range.end, set->items[index].start);
  return range;
}

struct range ranges_first_part(const struct ranges *set, struct range range) {
  size_t index = first_ending_after(set, range.start);
  return index < set->count ? range_common(set->items[index], range) : (struct range){0, 0};
}

bool ranges_overlap(const struct ranges *set, struct range range) {
  return !range_is_empty(ranges_first_part(set, range));
}
