// A program's own allocator serves it and libc.
#include <stdlib.h>
#include <string.h>

static _Alignas(16) char pool[1 << 20];
static size_t used;
void *malloc(size_t size) {
  used += (size + 31) & ~15UL;
  return pool + used - ((size + 31) & ~15UL);
}
void free(void *block) {}
void *calloc(size_t count, size_t size) { return malloc(count * size); }
void *realloc(void *block, size_t size) {
  return block ? memmove(malloc(size), block, size) : malloc(size);
}
int main(int argc, char **argv) {
  char *volatile copy = strdup(argv[0]);
  return copy < pool || copy >= pool + sizeof pool;
}
