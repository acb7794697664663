// A program wraps libc's malloc, and leaves free alone.
#include <stdlib.h>
#include <string.h>

void *__libc_malloc(size_t size);
static volatile int calls;
void *malloc(size_t size) { return calls++, __libc_malloc(size); }
int main(int argc, char **argv) {
  char *volatile copy = strdup(argv[0]);
  copy = realloc(copy, 5000);
  free(copy);
  return !calls;
}
