// Has paths that only inputs of at least 40 bytes reach.
#include <stdio.h>

int main(void) {
  unsigned char text[40];
  if (fread(text, 1, sizeof text, stdin) < sizeof text) return 0;
  for (size_t i = 0; i < sizeof text; i++) {
    if (text[i] < 32) puts("control");
    if (text[i] % 7 == 0) puts("seven");
  }
  return 0;
}
