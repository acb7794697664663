// Reads the byte after padder.c's dots, and crashes if it is not there.
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv) {
  char last = 0;
  if (argc < 2 || pread(open(argv[1], O_RDONLY), &last, 1, 1100000) != 1) abort();
  if (last & 1) puts("odd");
  return 0;
}
