// A rewound ReZZan build skips what is zero already, until too much is not.
#include "check.h"

enum { SIZE = 20011 };

int main(int argc, char **argv) {
  int c = first_byte(argv[1]);
  static const char zeros[SIZE];
  for (size_t step = 1; step < SIZE; step = 3 * step + c % 3) {
    char *block = calloc(SIZE, 1);
    size_t first = 1 + (c + step) % 40, end = SIZE - 1 - step % 300;
    for (size_t i = first; i < end; i += step) block[i] = 1;
    block[first - 1] = block[end - 1] = block[end] = 2;
    memset(block + first, 0, end - first);
    CHECK(block[first - 1] == 2 && block[end] == 2);
    CHECK(memcmp(block + first, zeros, end - first) == 0);
    free(block);
  }
  return 0;
}
