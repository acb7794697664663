// Poison that is never taken off ends with its frame, block or mapping, and realloc moves the real
// bytes.
#define _GNU_SOURCE
#include <sanitizer/asan_interface.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "support/stack.h"

static void touch(volatile char *bytes, size_t count) {
  for (size_t i = 0; i < count; i++) bytes[i] = 0xf9, (void)bytes[i];
}

__attribute__((noinline)) static void use_pool(int is_poisoned) {
  char pool[20000];
  touch(keep = pool, sizeof pool);
  if (is_poisoned) ASAN_POISON_MEMORY_REGION(pool + 7, sizeof pool - 7);
}

static char *map(void *where, int flags) {
  return mmap(where, 8192, PROT_READ | PROT_WRITE, MAP_ANONYMOUS | flags, -1, 0);
}

int main(void) {
  for (int i = 0; i < 4; i++) use_pool(i != 2);
  stack_is_clean();

  char *block = strcpy(malloc(40), "kept under the poison");
  ASAN_POISON_MEMORY_REGION(block + 7, 33);
  // NOLINTNEXTLINE(clang-analyzer-deadcode.DeadStores)
  if (strcmp(block = realloc(block, 80), "kept under the poison")) return 1;

  char *pages = strcpy(map(NULL, MAP_PRIVATE), "kept as well");
  ASAN_POISON_MEMORY_REGION(pages + 7, 8000);
  pages = mremap(pages, 8192, 1 << 20, MREMAP_MAYMOVE);
  ASAN_UNPOISON_MEMORY_REGION(pages, 8192);
  if (strcmp(pages, "kept as well")) return 2;
  ASAN_POISON_MEMORY_REGION(pages + 7, 8000);
  touch(map(pages, MAP_PRIVATE | MAP_FIXED), 8192);
  return 0;
}
