// Touches the same few bytes in every run, however large its globals, heap and input are.

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef GLOBALS_MIB
#define GLOBALS_MIB 1
#endif
#ifndef HEAP_MIB
#define HEAP_MIB 1
#endif

enum { BLOCK_BYTES = 1024, BLOCKS = (HEAP_MIB << 20) / BLOCK_BYTES };

char globals[GLOBALS_MIB << 20];
char *blocks[BLOCKS];

// Runs before the fork server starts, so all of this memory is resident and is part of the state.
__attribute__((constructor)) static void fill_memory(void) {
  memset(globals, 1, sizeof globals);
  for (int i = 0; i < BLOCKS; i++) {
    blocks[i] = malloc(BLOCK_BYTES);
    if (!blocks[i]) abort();
    memset(blocks[i], 1, BLOCK_BYTES);
  }
}

int main(int argc, char **argv) {
  int input = argc == 2 ? open(argv[1], O_RDONLY) : -1;
  if (input < 0 || read(input, globals, 64) < 0) return 1;
  memcpy(blocks[0], globals, 64);
  return close(input);
}
