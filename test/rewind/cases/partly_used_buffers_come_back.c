// ReZZan seals the unused end of a freed block. Each run uses another share of each buffer.
#include "check.h"

enum { SIZE = 200000, COUNT = 3 };

const char *__asan_default_options(void) { return "quarantine_size_mb=1"; }

static void use_and_free(char *block, int c) {
  static const char zeros[SIZE];
  CHECK(block && memcmp(block, zeros, SIZE) == 0);
  if (c & 1) block[c * 700] = 1;
  free(block);
}

int main(int argc, char **argv) {
  char *early = calloc(SIZE, 1), *blocks[COUNT];
  strcpy(early + SIZE / 2, "from start-up");
  int c = first_byte(argv[1]);
  CHECK(strcmp(early + SIZE / 2, "from start-up") == 0);
  free(early);
  for (int i = 0; i < COUNT; i++) blocks[i] = calloc(SIZE, 1);
  for (int i = 0; i < COUNT; i++) use_and_free(blocks[i], c);
  if (c & 2)
    for (int i = 0; i < 12; i++) use_and_free(calloc(SIZE, 1), c);
  return 0;
}
