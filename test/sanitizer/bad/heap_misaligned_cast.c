// heap-buffer-overflow: a byte pointer is cast, and the read crosses the end.
#include <stdint.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  int bad = argc == 1;  // any argument makes the program correct
  char *volatile p = calloc(16, 1);
  *(volatile uint32_t *)(p + 12 + bad);
  return 0;
}
