// Crashes on four bytes that only CmpLog finds, and spins on a word from a dictionary.
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv) {
  union {
    volatile uint32_t word;
    char text[8];
  } input = {0};
  if (argc < 2 || read(open(argv[1], O_RDONLY), input.text, sizeof input.text) < 4) return 1;
  if (input.word == 0x5ac71e8d) abort();
  if (memcmp(input.text, "STALL", 5) == 0)
    while (input.word) continue;
  return 0;
}
