// Set-up leaves three blocks. An input allocates nothing: it moves a pointer to one of them, or
// overwrites the only one. With -DLOOP or -DDEFERRED it has a main of that kind.
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

struct owner {
  char *volatile name;
};

static struct owner *volatile owner;
static char *volatile cursor, *volatile elsewhere;

int LLVMFuzzerInitialize(int *argc, char ***argv) {
  owner = malloc(sizeof *owner);
  owner->name = malloc(5);
  cursor = malloc(77);
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  switch (size ? data[0] : 0) {
    case 'g': cursor = NULL; break;
    case 'h': owner->name = NULL; break;
    case 'a': cursor++; break;
    case 'm': elsewhere = owner->name, owner->name = NULL; break;
    case 'f': free(cursor), cursor = NULL; break;
  }
  return 0;
}

#if defined LOOP || defined DEFERRED
static void take_input(void) {
  uint8_t data[64];
  LLVMFuzzerTestOneInput(data, read(0, data, sizeof data));
}

int main(void) {
  LLVMFuzzerInitialize(NULL, NULL);
#ifdef DEFERRED
  __AFL_INIT();
#else
  while (__AFL_LOOP(100))
#endif
  take_input();
  return 0;
}
#endif
