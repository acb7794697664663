// heap-use-after-free: the same address was valid before the free.
#include <stdlib.h>

int main(int argc, char **argv) {
  int bad = argc == 1;  // any argument makes the program correct
  volatile long *p = malloc(8);
  *p = 1;
  if (bad) free((void *)p);
  *p = 2;
  return 0;
}
