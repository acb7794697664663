// heap-buffer-overflow: opting out of another sanitizer keeps the checks.
#include <stdlib.h>

__attribute__((no_sanitize("undefined"))) static void poke(volatile char *p, int i) { p[i] = 1; }
int main(int argc, char **argv) {
  int bad = argc == 1;  // any argument makes the program correct
  poke(malloc(5), 4 + bad);
  return 0;
}
