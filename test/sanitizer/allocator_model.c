// allocator_model SEED STEPS: random calls to the allocator, compared with a model of live blocks.
// The runtime says which bytes are forbidden through ASan's interface.
#include <malloc.h>
#include <sanitizer/asan_interface.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition) \
  ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))

enum { SLOTS = 200, REDZONE = 32 };

static struct block {
  unsigned char *bytes;
  size_t size;
  unsigned char fill;
} blocks[SLOTS];

static size_t random_size(void) { return random() % (2L << random() % (random() % 8 ? 9 : 20)); }

static void require_filled(const unsigned char *bytes, size_t size, unsigned char fill) {
  REQUIRE(size == 0 || (bytes[0] == fill && memcmp(bytes, bytes + 1, size - 1) == 0));
}

static void require_guarded(const struct block *block) {
  REQUIRE(malloc_usable_size(block->bytes) == block->size);
  for (size_t i = 0; i < REDZONE; i++) {
    REQUIRE(__asan_address_is_poisoned(block->bytes - 1 - i));
    REQUIRE(__asan_address_is_poisoned(block->bytes + block->size + i));
  }
  // From the second byte on, the runtime has to look at the memory and not at the header.
  if (block->size)
    REQUIRE(__asan_region_is_poisoned(block->bytes + 1, block->size) == block->bytes + block->size);
}

static void require_apart(const struct block *block) {
  for (const struct block *other = blocks; other < blocks + SLOTS; other++)
    REQUIRE(other == block || !other->bytes || other->bytes + other->size < block->bytes ||
            block->bytes + block->size < other->bytes);
}

static unsigned char *allocate(size_t size) {
  size_t alignment = random() % 4 ? 16 : 8UL << random() % 14;
  void *bytes = NULL;
  if (alignment != 16) {
    REQUIRE(posix_memalign(&bytes, alignment, size) == 0);
  } else if (random() % 2) {
    bytes = malloc(size);
  } else {
    REQUIRE(bytes = calloc(1, size));
    require_filled(bytes, size, 0);
  }
  REQUIRE(bytes && (uintptr_t)bytes % alignment == 0 && (uintptr_t)bytes % 16 == 0);
  return bytes;
}

static void step(struct block *block, int has_quarantine) {
  const struct block old = *block;
  size_t size = random_size();
  if (!old.bytes) {
    *block = (struct block){allocate(size), size, random()};
  } else {
    require_guarded(&old);
    require_filled(old.bytes, old.size, old.fill);
    if (size && random() % 2) {
      *block = (struct block){realloc(old.bytes, size), size, random()};
      require_filled(block->bytes, size < old.size ? size : old.size, old.fill);
    } else {
      free(old.bytes);
      block->bytes = NULL;
    }
    if (has_quarantine && old.size)
      // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the freed block is asked about, not used.
      REQUIRE(__asan_address_is_poisoned(old.bytes + random() % old.size));
  }
  if (!block->bytes) return;
  require_guarded(block);
  require_apart(block);
  memset(block->bytes, block->fill, block->size);
}

int main(int argc, char **argv) {
  REQUIRE(argc == 3);
  srandom(strtoul(argv[1], NULL, 10));
  const char *options = getenv("REZZAN_OPTIONS");
  int has_quarantine = !options || !strstr(options, "quarantine_size_mb=0");
  for (long steps = strtol(argv[2], NULL, 10); steps; steps--)
    step(&blocks[random() % SLOTS], has_quarantine);
  return 0;
}
