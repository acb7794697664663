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

// Comes before each block that start-up allocates.
struct header {
  struct header *earlier;
  void *copy;  // Room for the block as it will be at the checkpoint, or NULL.
  uint32_t bytes;
  bool is_copied_back;
} __attribute__((aligned(BLOCK_ALIGNMENT)));

static struct header *headers;  // From the checkpoint on, only those of blocks to copy back.
static struct arena run = {.now.link = &run.first};
static struct arena cache = {.now.link = &cache.first};
static struct record *journal;

// Blocks that the run has freed, by power of two. Only the lists named in the mask are valid.
static void *free_blocks[SIZE_CLASSES];
static uint32_t free_mask;

// A call that runs out may have done half of its work, so no run can start from that state.
static bool has_run_out;
static enum reason_code shortage;

static noreturn void run_out(enum reason_code code) {
  has_run_out = true;
  shortage = code;
  if (code == WHY_MEMORY_LIMIT) bail(code, "the memory limit leaves no room for virtual files");
  bail(code, "%s exceeds the quota of %d MiB for virtual files",
       is_past_checkpoint ? "the run" : "start-up", QUOTA_RUN_BYTES >> 20);
}

void *memory_map(size_t bytes) {
  has_reached_kernel = true;
  void *pages = host_map(bytes);
  if (!pages) run_out(WHY_MEMORY_LIMIT);
  return pages;
}

static void arena_grow(struct arena *arena, size_t bytes) {
  struct position *now = &arena->now;
  if (arena == &run && now->bytes - run.checkpoint.bytes + bytes > QUOTA_RUN_BYTES)
    run_out(WHY_QUOTA);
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

static inline void *reuse(unsigned class) {
  if (!(free_mask >> class & 1)) return NULL;
  void **block = free_blocks[class];
  free_blocks[class] = *block;
  if (!*block) free_mask &= ~(1U << class);
  return block;
}

__attribute__((noinline)) static void *allocate_early(unsigned class, size_t bytes,
                                                      bool is_copied_back) {
  struct header *header = reuse(class);
  if (header) {
    header--;
  } else {
    header = arena_take(&run, sizeof *header + (1UL << class));
    *header = (struct header){.earlier = headers};
    headers = header;
  }
  if (is_copied_back && !header->copy) header->copy = arena_take(&run, 1UL << class);
  header->bytes = round_up(max_size(bytes, sizeof(void *)), sizeof(uint64_t));
  header->is_copied_back = is_copied_back;
  return header + 1;
}

static inline void *allocate(size_t bytes, bool is_copied_back) {
  unsigned class = size_class(min_size(bytes, 2UL * QUOTA_RUN_BYTES));
  if (!is_past_checkpoint) return allocate_early(class, bytes, is_copied_back);
  void *block = reuse(class);
  return block ? block : arena_take(&run, 1UL << class);
}

static inline void *cleared(void *block, size_t bytes) {
  words_clear(block, bytes);
  return block;
}

void *run_allocate(size_t bytes) { return allocate(bytes, true); }
void *run_new(size_t bytes) { return cleared(run_allocate(bytes), bytes); }
void *kept_allocate(size_t bytes) { return allocate(bytes, false); }
void *kept_new(size_t bytes) { return cleared(kept_allocate(bytes), bytes); }

void run_free(void *block, size_t bytes) {
  unsigned class = size_class(bytes);
  if (!is_past_checkpoint) ((struct header *)block - 1)->is_copied_back = false;
  *(void **)block = free_mask >> class & 1 ? free_blocks[class] : NULL;
  free_blocks[class] = block;
  free_mask |= 1U << class;
}

void *cache_allocate(size_t bytes) { return arena_take(&cache, bytes); }

void *cache_new(size_t bytes) { return cleared(cache_allocate(bytes), bytes); }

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
  if (has_run_out) run_out(shortage);
  for (struct header **link = &headers; *link;) {
    struct header *header = *link;
    if (header->is_copied_back) {
      words_copy(header->copy, header + 1, header->bytes);
      link = &header->earlier;
    } else {
      *link = header->earlier;
    }
  }
  run.checkpoint = run.now;
  cache.checkpoint = cache.now;
  free_mask = 0;
}

void memory_rewind(void) {
  for (; journal; journal = journal->earlier)
    words_copy(journal->address, journal->saved, journal->bytes);
  for (struct header *header = headers; header; header = header->earlier)
    words_copy(header + 1, header->copy, header->bytes);
  free_mask = 0;
  arena_reset(&run, RUN_BYTES_KEPT);
}
