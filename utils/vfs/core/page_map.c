#include "core/page_map.h"

#include "core/words.h"

enum { LEVEL_BITS = 6, FANOUT = 1 << LEVEL_BITS, NODE_BYTES = FANOUT * sizeof(uintptr_t) };

static uint64_t pages_below(unsigned height) { return 1UL << height * LEVEL_BITS; }

static uintptr_t *branch(uintptr_t link, uint64_t index, unsigned height) {
  return (uintptr_t *)page_at(link) + (index >> (height - 1) * LEVEL_BITS) % FANOUT;
}

uint8_t *page_map_find(const struct page_map *map, uint64_t index) {
  if (index >= pages_below(map->height)) return NULL;
  uintptr_t link = map->root;
  for (unsigned height = map->height; link && height; height--) link = *branch(link, index, height);
  return page_at(link);
}

uintptr_t *page_map_slot(struct page_map *map, uint64_t index, allocator *new_node) {
  for (; index >= pages_below(map->height); map->height++) {
    if (!map->root) continue;
    uintptr_t *top = new_node(NODE_BYTES);
    top[0] = map->root;
    map->root = page_link(top);
  }
  uintptr_t *slot = &map->root;
  for (unsigned height = map->height; height; height--) {
    if (!page_is_own(*slot)) {
      void *node = new_node(NODE_BYTES);
      if (*slot) words_copy(node, page_at(*slot), NODE_BYTES);
      *slot = page_link(node);
    }
    slot = branch(*slot, index, height);
  }
  return slot;
}

uint64_t page_map_next(const struct page_map *map, uint64_t index) {
  while (index < pages_below(map->height)) {
    uintptr_t link = map->root;
    unsigned height = map->height;
    for (; link && height; height--) link = *branch(link, index, height);
    if (link) return index;
    index = (index | (pages_below(height) - 1)) + 1;
  }
  return PAGE_MAP_END;
}
