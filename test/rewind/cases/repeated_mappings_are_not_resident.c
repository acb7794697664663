// Only some runs ask, so earlier ones have left their pages behind.
// mode: fork-ok
#include "check.h"

#include <sys/mman.h>

int main(int argc, char **argv) {
  int c = first_byte(argv[1]);
  unsigned char resident[2] = {0};
  char *start = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(start != MAP_FAILED);
  if (c == 'h') CHECK(mincore(start, 8192, resident) == 0 && !(resident[0] & 1));
  start[0] = 1;
  return 0;
}
