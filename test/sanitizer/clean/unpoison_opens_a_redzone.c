// Code that reads a little past its buffer on purpose unpoisons those bytes first.
#define _GNU_SOURCE
#include <sanitizer/asan_interface.h>
#include <stdlib.h>

void *__libc_memalign(size_t alignment, size_t bytes);
static char table[21];

static void read_ahead(volatile char *buffer, size_t bytes) {
  ASAN_UNPOISON_MEMORY_REGION(buffer, bytes);
  for (size_t i = 0; i < bytes; i++) (void)buffer[i];
}

int main(void) {
  for (size_t bytes = 1; bytes < 40; bytes++) {
    char *block = bytes % 2 ? malloc(bytes) : __libc_memalign(64, bytes);
    read_ahead(block, bytes + 1 + bytes % 8);
    free(block);
  }
  read_ahead(table, 32);
  return 0;
}
