// use-after-poison: a copy runs over the single word between two pieces of a pool on the stack.
#include <sanitizer/asan_interface.h>
#include <string.h>
int main(int argc, char **argv) {
  _Alignas(16) char pool[64];
  ASAN_POISON_MEMORY_REGION(pool + 8, 8);
  volatile size_t bytes = argc > 1 ? 8 : 32;
  memset(pool, 1, bytes);
  return ((volatile char *)pool)[0] != 1;
}
