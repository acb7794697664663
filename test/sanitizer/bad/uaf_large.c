// heap-use-after-free: read the middle of a freed block that had its own mapping.
#include <stdlib.h>

int main(int argc, char **argv) {
  int bad = argc == 1;  // any argument makes the program correct
  volatile char *p = malloc(5 << 20);
  if (bad) free((void *)p);
  p[3 << 20];
  return 0;
}
