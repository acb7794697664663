// Has paths that only the inputs of scrambler.c reach.
#include <stdio.h>
#include <string.h>

int main(void) {
  unsigned char text[40];
  if (fread(text, 1, sizeof text, stdin) < sizeof text || memcmp(text, "scramble", 8) != 0)
    return 0;
  for (size_t i = 0; i < sizeof text; i++) {
    if (text[i] < 32) puts("control");
    if (text[i] % 7 == 0) puts("seven");
  }
  return 0;
}
