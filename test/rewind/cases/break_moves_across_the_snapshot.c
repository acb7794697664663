// Heap from before the input was read and heap from after it behave as one.
#include "check.h"

#include <sys/mman.h>

enum { PAGE = 4096 };

int main(int argc, char **argv) {
  sbrk(-(uintptr_t)sbrk(0) % PAGE);
  char *early = sbrk(2 * PAGE);
  early[0] = early[PAGE] = 1;
  int c = first_byte(argv[1]);
  CHECK(early[0] == 1 && early[PAGE] == 1);
  if (c & 1) CHECK(msync(sbrk(0), PAGE, MS_ASYNC) == -1 && errno == ENOMEM);
  char *late = sbrk(2 * PAGE);
  CHECK(late[0]++ == 0);
  if (c & 2) {
    CHECK(madvise(early + PAGE, 2 * PAGE, MADV_DONTNEED) == 0);
    CHECK(early[0] == 1 && early[PAGE] == 0 && late[0] == 0);
  }
  if (c & 4) CHECK(brk(early) == 0 && sbrk(PAGE) == early && early[0] == 0);
  if ((c & 12) == 8) {
    char *wall = sbrk(0);
    CHECK(mmap(wall, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == wall);
    CHECK(sbrk(PAGE) == (void *)-1);
  }
  return 0;
}
