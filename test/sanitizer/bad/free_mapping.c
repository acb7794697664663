// bad-free: free of the start of a mapping.
#include <stdlib.h>
#include <sys/mman.h>

int main(int argc, char **argv) {
  int bad = argc == 1;  // any argument makes the program correct
  char *p = mmap(0, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  munmap(p, 4096);
  if (bad) free(p + 4096);
  return 0;
}
