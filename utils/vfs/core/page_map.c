#include "core/page_map.h"

enum { LEVEL_BITS = 6, FANOUT = 1 << LEVEL_BITS, NODE_BYTES = FANOUT * sizeof(void *) };

static uint64_t pages_below(unsigned height) { return 1UL << height * LEVEL_BITS; }

static unsigned branch(uint64_t index, unsigned height) {
  return (index >> (height - 1) * LEVEL_BITS) % FANOUT;
}

uint8_t *page_map_find(const struct page_map *map, uint64_t index) {
  if (index >= pages_below(map->height)) return NULL;
  void *node = map->root;
  for (unsigned height = map->height; node && height; height--)
    node = ((void **)node)[branch(index, height)];
  return node;
}

void **page_map_slot(struct page_map *map, uint64_t index, allocator *new_node) {
  for (; index >= pages_below(map->height); map->height++) {
    if (!map->root) continue;
    void **top = new_node(NODE_BYTES);
    top[0] = map->root;
    map->root = top;
  }
  void **slot = &map->root;
  for (unsigned height = map->height; height; height--) {
    if (!*slot) *slot = new_node(NODE_BYTES);
    slot = (void **)*slot + branch(index, height);
  }
  return slot;
}

uint64_t page_map_next(const struct page_map *map, uint64_t index) {
  while (index < pages_below(map->height)) {
    void *node = map->root;
    unsigned height = map->height;
    for (; node && height; height--) node = ((void **)node)[branch(index, height)];
    if (node) return index;
    index = (index | (pages_below(height) - 1)) + 1;
  }
  return PAGE_MAP_END;
}
