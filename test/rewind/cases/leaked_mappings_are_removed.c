// Mappings left by earlier runs take up neither their address nor any space.
#include "check.h"

#include <sys/mman.h>

int main(int argc, char **argv) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  const size_t size = 1 << 20;
  char *wanted = (char *)0x234500000000;
  char *image = mmap(wanted, size, PROT_READ | PROT_WRITE, flags | MAP_FIXED_NOREPLACE, -1, 0);
  CHECK(image == wanted && image[0] == 0 && image[size - 1] == 0);
  int c = first_byte(argv[1]);
  memset(image, c | 1, size);
  if (c & 1) CHECK(munmap(image + 4096, 8192) == 0);
  if (c >= 'a') CHECK(mmap(NULL, 1ul << 36, PROT_NONE, flags, -1, 0) != MAP_FAILED);
  return 0;
}
