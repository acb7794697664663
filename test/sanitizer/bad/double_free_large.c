// double-free: realloc of a freed block that had its own mapping.
#include <stdlib.h>

int main(int argc, char **argv) {
  int bad = argc == 1;  // any argument makes the program correct
  char *volatile p = malloc(1 << 20);
  if (bad) free(p);
  p = realloc(p, 5);
  return 0;
}
