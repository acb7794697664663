#include "core/memory.h"

#include "base/bytes.h"
#include "core/quota.h"
#include "core/words.h"
#include "host.h"

enum {
  SMALLEST_CHUNK = 64 << 10,
  LARGEST_CHUNK = 2 << 20,
  BLOCK_ALIGNMENT = 16,
  SIZE_CLASSES = 32,
};

struct chunk {
  struct chunk *next;
  size_t bytes;  // With this header.
};

struct position {
  struct chunk **link;  // To the first chunk that is not in use.
  char *next, *end;
  size_t bytes;  // Of the chunks in use.
};

struct arena {
  struct position now, checkpoint;
  struct chunk *first;
};

struct record {
  struct record *earlier;
  void *address;
  size_t bytes;
  uint64_t saved[];
};

static struct arena run = {.now.link = &run.first};
static struct arena cache = {.now.link = &cache.first};
static struct record *journal;

// Blocks that the run has freed, by power of two. Only the lists named in the mask are valid.
static void *free_blocks[SIZE_CLASSES];
static uint32_t free_mask;

void *memory_map(size_t bytes) {
  has_reached_kernel = true;
  void *pages = host_map(bytes);
  if (!pages) bail(WHY_MEMORY_LIMIT, "the memory limit leaves no room for virtual files");
  return pages;
}

static void arena_grow(struct arena *arena, size_t bytes) {
  struct position *now = &arena->now;
  if (arena == &run && now->bytes + bytes > QUOTA_RUN_BYTES)
    bail(WHY_QUOTA, "the run exceeds the quota of %d MiB for virtual files", QUOTA_RUN_BYTES >> 20);
  size_t needed = round_up(bytes + sizeof(struct chunk), PAGE_BYTES);
  struct chunk *chunk = *now->link;
  if (!chunk || chunk->bytes < needed) {
    size_t size = max_size(needed, min_size(max_size(now->bytes, SMALLEST_CHUNK), LARGEST_CHUNK));
    chunk = memory_map(size);
    *chunk = (struct chunk){*now->link, size};
    *now->link = chunk;
  }
  *now = (struct position){&chunk->next, (char *)(chunk + 1), (char *)chunk + chunk->bytes,
                           now->bytes + chunk->bytes};
}

static inline void *arena_take(struct arena *arena, size_t bytes) {
  bytes = round_up(bytes, BLOCK_ALIGNMENT);
  if ((size_t)(arena->now.end - arena->now.next) < bytes) arena_grow(arena, bytes);
  void *block = arena->now.next;
  arena->now.next += bytes;
  return block;
}

static void arena_reset(struct arena *arena, size_t kept_bytes) {
  bool has_grown = arena->now.link != arena->checkpoint.link;
  arena->now = arena->checkpoint;
  if (!has_grown) return;
  for (struct chunk **link = arena->now.link; *link;) {
    struct chunk *chunk = *link;
    if (chunk->bytes <= kept_bytes) {
      kept_bytes -= chunk->bytes;
      link = &chunk->next;
    } else {
      *link = chunk->next;
      host_unmap(chunk, chunk->bytes);
    }
  }
}

static unsigned size_class(size_t bytes) {
  return 64 - __builtin_clzl(max_size(bytes, BLOCK_ALIGNMENT) - 1);
}

void *run_allocate(size_t bytes) {
  unsigned class = size_class(min_size(bytes, 2UL * QUOTA_RUN_BYTES));
  if (!(free_mask >> class & 1)) return arena_take(&run, 1UL << class);
  void **block = free_blocks[class];
  free_blocks[class] = *block;
  if (!*block) free_mask &= ~(1U << class);
  return block;
}

void *run_new(size_t bytes) {
  void *block = run_allocate(bytes);
  words_clear(block, bytes);
  return block;
}

void run_free(void *block, size_t bytes) {
  unsigned class = size_class(bytes);
  *(void **)block = free_mask >> class & 1 ? free_blocks[class] : NULL;
  free_blocks[class] = block;
  free_mask |= 1U << class;
}

void *cache_allocate(size_t bytes) { return arena_take(&cache, bytes); }

void *cache_new(size_t bytes) {
  void *block = cache_allocate(bytes);
  words_clear(block, bytes);
  return block;
}

void cache_release(void) { arena_reset(&cache, SMALLEST_CHUNK); }

void journal_save(void *address, size_t bytes) {
  if (!is_past_checkpoint) return;
  struct record *record = arena_take(&run, sizeof *record + bytes);
  record->earlier = journal;
  record->address = address;
  record->bytes = bytes;
  words_copy(record->saved, address, bytes);
  journal = record;
}

void memory_checkpoint(void) {
  run.checkpoint = run.now;
  cache.checkpoint = cache.now;
  free_mask = 0;
}

void memory_rewind(void) {
  for (; journal; journal = journal->earlier)
    words_copy(journal->address, journal->saved, journal->bytes);
  free_mask = 0;
  arena_reset(&run, RUN_BYTES_KEPT);
}
