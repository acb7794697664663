// heap-buffer-overflow: the block has room for a terminator, which is never written.
#include <stdlib.h>
#include <string.h>

static volatile long sink;
int main(int argc, char **argv) {
  char *volatile text = malloc(100);
  memset(text, 'a', 99);
  if (argc > 1) text[99] = '\0';
  sink = strlen(text);
  return 0;
}
