// Each run touches other pages of a heap that it grows, shrinks and grows again.
#include "check.h"

enum { PAGE = 4096, PAGES = 64 };

int main(int argc, char **argv) {
  int chosen = first_byte(argv[1]) % PAGES;
  for (int round = 0; round < 2; round++) {
    volatile char *heap = sbrk(PAGES * PAGE);
    for (int page = 1; page <= chosen; page += 1 + page / 8) CHECK(heap[page * PAGE] == 0);
    for (int page = 1; page <= chosen; page += 1 + page / 8) heap[page * PAGE] = 1;
    sbrk(-PAGES * PAGE);
  }
  return 0;
}
