// Address ranges, and small sorted sets of them.
#pragma once

#include "base/bytes.h"

struct range {
  uintptr_t start, end;
};

static inline size_t range_bytes(struct range range) { return range.end - range.start; }
static inline bool range_is_empty(struct range range) { return range.start >= range.end; }

static inline struct range range_common(struct range a, struct range b) {
  return (struct range){max_size(a.start, b.start), min_size(a.end, b.end)};
}

static inline bool range_overlaps(struct range a, struct range b) {
  return !range_is_empty(range_common(a, b));
}

static inline bool range_has(struct range range, uintptr_t address) {
  return address >= range.start && address < range.end;
}

// Items are sorted, and no two touch.
struct ranges {
  size_t count;
  struct range items[512];
};

// Each of these two needs room for one more item.
static inline bool ranges_have_room(const struct ranges *set, size_t changes) {
  return set->count + changes <= COUNT_OF(set->items);
}
void ranges_add(struct ranges *set, struct range range);
void ranges_remove(struct ranges *set, struct range range);

// The first part of `range` that is not in the set; empty if there is none.
struct range ranges_first_gap(const struct ranges *set, struct range range);
bool ranges_overlap(const struct ranges *set, struct range range);

static inline bool ranges_cover(const struct ranges *set, struct range range) {
  return !range_is_empty(range) && range_is_empty(ranges_first_gap(set, range));
}

// The first part of `range` that is in the set; empty if there is none.
struct range ranges_first_part(const struct ranges *set, struct range range);

// NOLINTBEGIN(bugprone-macro-parentheses): `part` is a name.
#define FOR_EACH_PART(part, set, within)                                          \
  for (struct range part = ranges_first_part(set, within); !range_is_empty(part); \
       part = ranges_first_part(set, (struct range){part.end, (within).end}))
// NOLINTEND(bugprone-macro-parentheses)
