// Runs one loop over a block: loops NAME BYTES COUNT. Prints a digest.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LOOP(name) __attribute__((noinline)) static unsigned name(unsigned char *block, long count)

LOOP(upwards) {
  unsigned sum = 0;
  for (long i = 0; i < count; i++) sum += block[i];
  return sum;
}

LOOP(downwards) {
  unsigned sum = 0;
  for (long i = count; i-- > 0;) sum = sum * 3 + block[i];
  return sum;
}

LOOP(inclusive) {
  unsigned sum = 0;
  for (int i = 0; i <= (int)count - 1; i++) sum = sum * 3 + block[i];
  return sum;
}

LOOP(filter) {
  for (long i = 3; i < count; i++) block[i] += block[i - 3];
  return block[0];
}

// The last pixel ends at `count`.
LOOP(pixels) {
  unsigned sum = 0;
  for (unsigned char *at = block + count % 3; at < block + count; at += 3)
    sum = sum * 5 + at[0] + 2 * at[1] + at[2];
  return sum;
}

// Only the last turn reads the last byte.
LOOP(sometimes) {
  unsigned sum = 0;
  for (long i = 0; i < count; i++)
    if ((count - i) % 5 == 1) sum = sum * 3 + block[i];
  return sum;
}

// Steps over its end unless `count` is a multiple of four.
LOOP(unequal) {
  unsigned sum = 0;
#pragma nounroll
  for (unsigned char *at = block; at != block + count; at += 4) sum = sum * 3 + *at;
  return sum;
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    unsigned (*run)(unsigned char *, long);
  } loops[] = {{"upwards", upwards}, {"downwards", downwards}, {"inclusive", inclusive},
               {"filter", filter},   {"pixels", pixels},       {"sometimes", sometimes},
               {"unequal", unequal}};
  if (argc != 4) return 2;
  size_t bytes = atol(argv[2]);
  unsigned char *block = malloc(bytes);
  // Every value occurs, the mark too.
  for (size_t i = 0; i < bytes; i++) block[i] = i * 7 + i / 256;
  for (size_t i = 0; i < sizeof loops / sizeof *loops; i++)
    if (!strcmp(argv[1], loops[i].name)) printf("%u\n", loops[i].run(block, atol(argv[3])));
  free(block);
}
