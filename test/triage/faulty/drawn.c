// An overflow that needs any byte of input and one run in 4,096, by its random bytes.

#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>

__attribute__((noinline)) void when_unlucky(volatile char *block) { block[8] = 1; }

int main(int argc, char **argv) {
  int letter = fgetc(argc > 1 ? fopen(argv[1], "r") : stdin);
  unsigned draw = 1;
  getrandom(&draw, sizeof draw, 0);
  printf("drew %u\n", draw % 4096);
  fflush(stdout);
  if ((letter >= 0) & (draw % 4096 == 0)) when_unlucky(malloc(8));
}
