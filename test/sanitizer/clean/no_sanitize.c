// Each way to opt out lets a function read past an object, even where it could be inlined.
#include <stdlib.h>

#define PEEK(name, attribute) \
  __attribute__((attribute)) static int name(volatile char *p) { return p[13]; }
PEEK(first, no_sanitize("address"))
PEEK(second, no_sanitize_address)
PEEK(third, disable_sanitizer_instrumentation)
int main(void) {
  char *block = calloc(13, 1);
  first(block), second(block), third(block);
  free(block);
  return 0;
}
