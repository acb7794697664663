// A sparse array of pages: a radix tree that is only as tall as its highest index needs.
//
// A run never changes a node or a page that start-up made. It copies the nodes on its way, so that
// putting the old root back, as the inode's journal does, undoes everything. The lowest bit of a
// link tells that the run owns what it leads to.
#pragma once

#include <stdint.h>

#include "core/memory.h"

#define PAGE_MAP_END UINT64_MAX

struct page_map {
  uintptr_t root;  // At height 0, the link to page 0 itself.
  unsigned height;
};

static inline uint8_t *page_at(uintptr_t link) { return (uint8_t *)(link & ~1UL); }
static inline uintptr_t page_link(void *own) { return (uintptr_t)own | is_past_checkpoint; }
static inline bool page_is_own(uintptr_t link) { return link && (link & 1) == is_past_checkpoint; }

uint8_t *page_map_find(const struct page_map *map, uint64_t index);

// Where the page's link belongs, in a node that may be changed. `new_node` returns cleared memory.
uintptr_t *page_map_slot(struct page_map *map, uint64_t index, allocator *new_node);

// The first index from `index` on that has a page, or PAGE_MAP_END.
uint64_t page_map_next(const struct page_map *map, uint64_t index);
