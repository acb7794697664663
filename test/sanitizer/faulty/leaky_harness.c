// Set-up loses a block, and every input leaves one that is kept. Only an input with 'L' loses one.
// With -DLOOP, -DDEFERRED or -DPLAIN it has a main of that kind.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void *volatile latest;

int LLVMFuzzerInitialize(int *argc, char ***argv) {
  latest = malloc(77);
  latest = NULL;
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *volatile copy = malloc(size + 1);
  free(latest);
  latest = malloc(size);
  if (size && data[0] == 'L') return 0;
  free(copy);
  return 0;
}

#if defined LOOP || defined DEFERRED || defined PLAIN
static void take_input(void) {
  uint8_t data[64];
  LLVMFuzzerTestOneInput(data, read(0, data, sizeof data));
  puts("done");
}

int main(void) {
#ifndef PLAIN
  LLVMFuzzerInitialize(NULL, NULL);
#endif
#ifdef DEFERRED
  __AFL_INIT();
#endif
#ifdef LOOP
  while (__AFL_LOOP(100))
#endif
    take_input();
  return 0;
}
#endif
