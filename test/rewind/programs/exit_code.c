// Exits with the low four bits of the input's first byte.
#include <stdio.h>

int main(void) {
  int first = getchar();
  return first == EOF ? 0 : first & 15;
}
