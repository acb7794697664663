#include "core/memory.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include "base/bytes.h"
#include "core/quota.h"
#include "core/words.h"
#include "host.h"

enum {
  SMALLEST_CHUNK = 64 << 10,
  LARGEST_CHUNK = 2 << 20,
  BLOCK_ALIGNMENT = 16,
  SIZE_CLASSES = 32,
  // Past this, the kernel's page faults cost less than copying everything back.
  MOST_COPIED_BYTES = 256 << 10,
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

static struct arena copied = {.now.link = &copied.first};  // Only start-up allocates from it.
static struct arena run = {.now.link = &run.first};
static struct arena cache = {.now.link = &cache.first};
static struct record *journal;

static struct record *copies;  // Of the chunks of `copied`.
static struct record *mapped;  // The chunks that need no copy.

// Blocks that are free, by power of two; the upper half is for `copied`. Only the lists named in
// the mask are valid.
static void *free_blocks[2 * SIZE_CLASSES];
static uint64_t free_mask;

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

__attribute__((noinline)) static void arena_grow(struct arena *arena, size_t bytes) {
  struct position *now = &arena->now;
  if (arena != &cache && now->bytes - arena->checkpoint.bytes + bytes > QUOTA_RUN_BYTES)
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

static inline void *allocate(struct arena *arena, size_t bytes) {
  unsigned class = size_class(min_size(bytes, 2UL * QUOTA_RUN_BYTES));
  unsigned list = class + (arena == &copied ? SIZE_CLASSES : 0);
  if (!(free_mask >> list & 1)) return arena_take(arena, 1UL << class);
  void **block = free_blocks[list];
  free_blocks[list] = *block;
  if (!*block) free_mask &= ~(1UL << list);
  return block;
}

static inline void *cleared(void *block, size_t bytes) {
  words_clear(block, bytes);
  return block;
}

void *run_allocate(size_t bytes) { return allocate(is_past_checkpoint ? &run : &copied, bytes); }
void *run_new(size_t bytes) { return cleared(run_allocate(bytes), bytes); }
void *kept_allocate(size_t bytes) { return allocate(&run, bytes); }
void *kept_new(size_t bytes) { return cleared(kept_allocate(bytes), bytes); }

static bool is_copied(const void *block) {
  for (const struct chunk *chunk = copied.first; chunk; chunk = chunk->next)
    if ((uintptr_t)block - (uintptr_t)chunk < chunk->bytes) return true;
  return false;
}

void run_free(void *block, size_t bytes) {
  unsigned list = size_class(bytes) + (!is_past_checkpoint && is_copied(block) ? SIZE_CLASSES : 0);
  *(void **)block = free_mask >> list & 1 ? free_blocks[list] : NULL;
  free_blocks[list] = block;
  free_mask |= 1UL << list;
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

// Turns the chunk into a private mapping of its present bytes. Dropping the mapping's pages then
// brings those bytes back, at the cost of the pages that were touched.
static bool map_privately(struct chunk *chunk) {
  struct rlimit limit = {0};
  kernel(SYS_getrlimit, RLIMIT_FSIZE, &limit);
  if (limit.rlim_cur < chunk->bytes) return false;
  long fd = kernel(SYS_memfd_create, "vfs", MFD_CLOEXEC);
  if (fd < 0) return false;
  bool is_mapped = kernel(SYS_write, fd, chunk, chunk->bytes) == (long)chunk->bytes &&
                   kernel(SYS_mmap, chunk, chunk->bytes, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_FIXED, fd, 0) == (long)chunk;
  kernel(SYS_close, fd);
  return is_mapped;
}

static void keep_copy(struct chunk *chunk) {
  size_t bytes = chunk->next ? chunk->bytes : (size_t)(copied.now.next - (char *)chunk);
  bool is_mapped = copied.now.bytes > MOST_COPIED_BYTES && map_privately(chunk);
  struct record **list = is_mapped ? &mapped : &copies;
  struct record *record = arena_take(&run, sizeof *record + (is_mapped ? 0 : bytes));
  *record = (struct record){*list, chunk, is_mapped ? chunk->bytes : bytes};
  if (!is_mapped) bytes_copy(record->saved, chunk, bytes);
  *list = record;
}

static void copy_back(void) {
  for (const struct record *copy = copies; copy; copy = copy->earlier)
    bytes_copy(copy->address, copy->saved, copy->bytes);
  for (const struct record *chunk = mapped; chunk; chunk = chunk->earlier) {
    if (kernel(SYS_madvise, chunk->address, chunk->bytes, MADV_DONTNEED) == 0) continue;
    kernel(SYS_munlock, chunk->address, chunk->bytes);  // The target has called mlockall.
    long result = kernel(SYS_madvise, chunk->address, chunk->bytes, MADV_DONTNEED);
    CHECK(result == 0, "unlocked pages can be dropped");
  }
}

void memory_checkpoint(void) {
  if (has_run_out) run_out(shortage);
  for (struct chunk *chunk = copied.first; chunk; chunk = chunk->next) keep_copy(chunk);
  run.checkpoint = run.now;
  cache.checkpoint = cache.now;
  free_mask = 0;
}

// The journal comes first, since it may write to a block of start-up's that the run freed and
// reused.
void memory_rewind(void) {
  for (; journal; journal = journal->earlier)
    words_copy(journal->address, journal->saved, journal->bytes);
  copy_back();
  free_mask = 0;
  arena_reset(&run, RUN_BYTES_KEPT);
}
