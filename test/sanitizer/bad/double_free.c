// double-free: a block is freed twice.
#include <stdlib.h>

int main(int argc, char **argv) {
  int bad = argc == 1;  // any argument makes the program correct
  char *volatile p = malloc(7);
  free(p);
  if (bad) free(p);
  return 0;
}
