// heap-use-after-free: write through the pointer that realloc replaced.
#include <stdlib.h>

int main(int argc, char **argv) {
  int bad = argc == 1;  // any argument makes the program correct
  char *volatile p = malloc(20), *volatile q = realloc(p, 19);
  *(volatile char *)(bad ? p : q) = 1;
  return 0;
}
