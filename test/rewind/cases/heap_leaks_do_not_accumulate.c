// Blocks leaked by earlier runs no longer count as allocated.
#include "check.h"

#include <malloc.h>

static void leak(size_t size) {
  volatile char *block = malloc(size);
  CHECK(block != NULL);
  for (size_t i = 0; i < size; i += 4096) block[i] = 1;
}

int main(int argc, char **argv) {
  struct mallinfo2 heap = mallinfo2();
  CHECK(heap.uordblks + heap.hblkhd < (1 << 20));
  int c = first_byte(argv[1]);
  if (c & 1)
    leak(1 << 20);
  else
    for (int i = 0; i < 256; i++) leak(4096);
  if (c == 0xa7) leak(2 << 20);
  if (c > 127) exit(1);
  return 0;
}
