// heap-buffer-overflow: a negative index lands thousands of bytes before the first block.
#include <stdlib.h>
int main(int argc, char **argv) {
  volatile char *volatile block = malloc(10);
  block[argc > 1 ? 0 : -5000] = 1;
  return 0;
}
