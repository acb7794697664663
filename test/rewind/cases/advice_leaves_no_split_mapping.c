// A hint for half of a mapping splits it, but only for that run: the next can still grow it whole.
#include "check.h"

#include <sys/mman.h>

int main(int argc, char **argv) {
  enum { BYTES = 16 * 4096 };
  char *area = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const char *code = mmap(NULL, 2 * 4096, PROT_READ, MAP_PRIVATE, open(argv[0], O_RDONLY), 0);
  area[0] = 1;
  switch (first_byte(argv[1]) % 4) {
    case 1:
      CHECK(madvise(area, BYTES / 2, MADV_RANDOM) == 0);
      CHECK(madvise((void *)code, 4096, MADV_DONTDUMP) == 0);
      break;
    case 2: CHECK(mremap(area, BYTES, 2 * BYTES, MREMAP_MAYMOVE) != MAP_FAILED); break;
    case 3: CHECK(mremap((void *)code, 2 * 4096, 3 * 4096, MREMAP_MAYMOVE) != MAP_FAILED); break;
  }
}
