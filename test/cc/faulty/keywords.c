// Overflows only for an input that holds two short keywords, which CmpLog can supply.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(void) {
  char input[40] = "";
  if (read(0, input, sizeof input - 1) < 16) return 0;
  char *volatile first = strdup("rewind"), *volatile second = strdup("Zq9#kT");
  if (strcmp(input + 20, second) == 0) return 1;
  if (memcmp(input, first, 6) == 0 && strncmp(input + 8, second, 6) == 0) first[7] = 0;
  return 0;
}
