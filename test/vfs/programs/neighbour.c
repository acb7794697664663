// neighbour INPUT [early]: exits with what other processes have done to the file "companion": its
// first byte, or 1 if it is locked.
#include "../../rewind/cases/check.h"

#include <sys/file.h>

static int look(void) {
  int fd = open("companion", O_RDONLY);
  if (fd < 0) return 0;
  return flock(fd, LOCK_EX | LOCK_NB) ? 1 : first_byte("companion");
}

int main(int argc, char **argv) {
  int early = argc > 2 ? look() : 0;
  first_byte(argv[1]);
  return argc > 2 ? early : look();
}
