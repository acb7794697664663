// negative-size-param: a length wraps around.
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
  int bad = argc == 1;  // any argument makes the program correct
  char *volatile p = malloc(8);
  volatile long size = 0;
  memset(p, 0, size - bad);
  return 0;
}
