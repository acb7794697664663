// Heap that start-up filled is whole after a run that gave it back, and regrown heap is zero.
#include "check.h"

enum { PAGE = 4096 };

int main(int argc, char **argv) {
  volatile char *early = sbrk(16 * PAGE);
  early[9 * PAGE] = 'e';
  int c = first_byte(argv[1]);
  CHECK(early[9 * PAGE] == 'e');
  if (c & 1) {
    CHECK(sbrk(-12 * PAGE) != (void *)-1);
    if (c & 2) return 0;
    CHECK(sbrk(12 * PAGE) != (void *)-1 && early[9 * PAGE] == 0);
  }
  volatile char *late = sbrk((c + 2) * PAGE);
  CHECK(late[PAGE] == 0 && late[(c + 1) * PAGE] == 0);
  late[PAGE] = late[(c + 1) * PAGE] = 'l';
  return 0;
}
