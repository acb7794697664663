// Since Linux 6.2 the size of /proc/self/fd is the number of open descriptors. Before, it is 0.
#include "../../rewind/cases/check.h"

int main(int argc, char **argv) {
  struct stat before, after;
  if (first_byte(argv[1]) != 'A') return 0;
  CHECK(stat("/proc/self/fd", &before) == 0 && dup(0) >= 0 && stat("/proc/self/fd", &after) == 0);
  CHECK(after.st_size == (before.st_size ? before.st_size + 1 : 0));
  return 0;
}
