// heap-use-after-free: of a block that the optimizer could remove altogether.
#include <stdlib.h>

int main(int argc, char **argv) {
  int bad = argc == 1;  // any argument makes the program correct
  int *number = malloc(sizeof *number);
  *number = 0;
  if (bad) free(number);
  int result = *number;
  if (!bad) free(number);
  return result;
}
