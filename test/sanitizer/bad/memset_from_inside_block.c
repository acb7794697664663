// heap-buffer-overflow: a long fill of the buffer that follows a record in one block.
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
  int bad = argc == 1;  // any argument makes the program correct
  char *volatile block = malloc(24 + 3000);
  memset(block + 24, 1, 3000 + bad);
  return 0;
}
