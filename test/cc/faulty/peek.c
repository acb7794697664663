// A library's worth of code. Each function is at fault when `past` is 1.
#include <stdlib.h>
#include <string.h>

static char table[5] = "abcd";

int peek_heap(int past) {
  char *volatile block = calloc(13, 1);
  int value = block[12 + past];
  free(block);
  return value;
}

int peek_global(int past) {
  char *volatile start = table;
  return start[4 + past];
}

// The block is libc's, and libc does the reading.
int peek_libc(int past) {
  char *volatile path = realpath("/", NULL);
  if (past) free(path);
  return strlen(path) != 1;
}
