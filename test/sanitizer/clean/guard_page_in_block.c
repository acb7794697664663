// The last word before a guard page inside a heap block may hold any byte value.
#include <stdlib.h>
#include <sys/mman.h>

int main(void) {
  char *block = aligned_alloc(4096, 8192);
  if (mprotect(block + 4096, 4096, PROT_NONE)) return 2;
  volatile unsigned char *last = (unsigned char *)block + 4095;
  for (int value = 0; value < 256; value++) {
    *last = value;
    if (*last != value) return 1;
  }
  if (mprotect(block + 4096, 4096, PROT_READ | PROT_WRITE)) return 2;
  free(block);
  return 0;
}
