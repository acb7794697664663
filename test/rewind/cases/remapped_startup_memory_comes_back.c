// A start-up mapping that was discarded, moved or unmapped is whole again.
#include "check.h"

#include <sys/mman.h>

enum { PAGE = 4096, SIZE = 4 * PAGE };
static char *pool;

__attribute__((constructor)) static void make_pool(void) {
  pool = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(pool != MAP_FAILED);
  memset(pool, 'p', SIZE);
}

int main(int argc, char **argv) {
  CHECK(msync(pool, SIZE, MS_ASYNC) == 0);
  for (int i = 0; i < SIZE; i += PAGE) CHECK(pool[i] == 'p');
  int c = first_byte(argv[1]);
  if (c == 0xa7) {
    CHECK(munmap(pool + PAGE, PAGE) == 0);
  } else if (c & 1) {
    CHECK(madvise(pool + PAGE, PAGE, MADV_DONTNEED) == 0);
    CHECK(pool[PAGE] == 0 && pool[2 * PAGE] == 'p');
  } else if (c > 127) {
    char *grown = mremap(pool, SIZE, 64 * SIZE, MREMAP_MAYMOVE);
    CHECK(grown != MAP_FAILED && grown[SIZE - 1] == 'p' && grown[SIZE] == 0);
  }
  return 0;
}
