// heap-buffer-overflow: with wider redzones, an index that would reach the next block is caught.
// options: redzone=512
#include <stdlib.h>
int main(int argc, char **argv) {
  volatile char *volatile first = malloc(8), *volatile second = malloc(300);
  first[argc > 1 ? 7 : 200] = second[0];
  return 0;
}
