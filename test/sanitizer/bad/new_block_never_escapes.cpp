// heap-buffer-overflow: a write past a new[] block that the optimizer could remove altogether.
#include <stdio.h>

int main(int argc, char **argv) {
  int bad = argc == 1;  // any argument makes the program correct
  int *counts = new int[6]();
  if (bad) counts[6] = 1;
  puts("counted");
  int total = counts[0] + counts[5];
  delete[] counts;
  return total;
}
