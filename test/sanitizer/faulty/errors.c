// errors NAME: commits the named error, for tests of reports and options.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int table[5];
static char *volatile block;

__attribute__((noinline)) static void create(size_t size) { block = malloc(size); }  // create
__attribute__((noinline)) static void destroy(void) { free(block); }                 // destroy
static inline void poke(volatile char *p, long i) { p[i] = 1; }                      // poke

// Prints how many KiB of other blocks are freed before a freed block is handed out again.
static void measure_quarantine(void) {
  create(1000);
  char *first = block;
  long turns = 0;
  do {
    free(block);
    create(1000);
    turns++;
  } while (block != first);
  printf("%ld\n", turns);
}

int main(int argc, char **argv) {
  char local[11];
  const char *name = argv[argc - 1];
  if (!strcmp(name, "heap")) create(5), poke(block, 7);  // heap
  if (!strcmp(name, "freed")) create(24), destroy(), poke(block, 3);
  if (!strcmp(name, "global")) poke((char *)table, 18 + argc);
  if (!strcmp(name, "stack")) block = local, poke(block, -2);
  if (!strcmp(name, "null")) poke(block, 17);
  if (!strcmp(name, "call")) ((void (*)(void))block)(), block = NULL;  // call
  if (!strcmp(name, "big")) return create(3 << 20), !block;
  if (!strcmp(name, "quarantine")) measure_quarantine();
  if (!strcmp(name, "churn"))
    for (int i = 0; i < 3000; i++) create(i * 9973 % 3000000 + 1), poke(block, 0), free(block);
  return 0;
}
