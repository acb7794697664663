// memcpy-param-overlap: the ranges share one byte.
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
  int bad = argc == 1;  // any argument makes the program correct
  char *volatile p = calloc(200, 1);
  memcpy(p + 100 - bad, p, 100);
  return 0;
}
