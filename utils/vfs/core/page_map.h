// A sparse array of pages: a radix tree that is only as tall as its highest index needs.
#pragma once

#include <stdint.h>

#include "core/memory.h"

#define PAGE_MAP_END UINT64_MAX

struct page_map {
  void *root;  // At height 0, page 0 itself.
  unsigned height;
};

uint8_t *page_map_find(const struct page_map *map, uint64_t index);

// Where the page's address belongs. `new_node` returns cleared memory.
void **page_map_slot(struct page_map *map, uint64_t index, allocator *new_node);

// The first index from `index` on that has a page, or PAGE_MAP_END.
uint64_t page_map_next(const struct page_map *map, uint64_t index);
