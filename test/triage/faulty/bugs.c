// The first byte of the input chooses a bug. The input is the last argument, or standard input.

#include <assert.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static volatile size_t five = 5;

NOINLINE void write_past(volatile char *block) { block[five] = 1; }
NOINLINE void copy_past(char *block) { memcpy(block, "12345678", five + 1); }
NOINLINE void fill_past(char *block) { memset(block, 0, five + 1); }
NOINLINE int read_freed(volatile char *block) {
  free((void *)block);
  return block[0];
}
NOINLINE void fail_assertion(void) { assert(five == 4); }

int main(int argc, char **argv) {
  const char *path = argc > 1 ? argv[argc - 1] : getenv("FIXED_INPUT");
  if (path && strncmp(path, "--input=", 8) == 0) path += 8;
  if (argc > 2 && strcmp(argv[1], "two\nlines 'quoted' $HOME") != 0) return 3;
  FILE *file = path ? fopen(path, "r") : stdin;
  if (!file) return 2;
  char *block = malloc(5);
  switch (fgetc(file)) {
    case 'W': write_past(block); break;
    case 'C': copy_past(block); break;
    case 'S': fill_past(block); break;
    case 'F': return read_freed(block);
    case 'A': fail_assertion(); break;
    case 'K': raise(SIGKILL); break;
    case 'E': return 42;
    case 'H': sleep(600); break;
    case 'D':
      unlink(path);
      write_past(block);
      break;
  }
  return 0;
}
