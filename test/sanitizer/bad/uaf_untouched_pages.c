// heap-use-after-free: the access goes to a page of the block that was never used.
#include <stdlib.h>
int main(int argc, char **argv) {
  volatile char *volatile block = malloc(200000);
  if (argc == 1) free((char *)block);
  return block[150000] & 0;
}
