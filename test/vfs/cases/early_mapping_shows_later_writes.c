// A file mapped before the fork server shows what the run then writes to it.
// mode: fork-ok
#include "../../rewind/cases/check.h"

#include <sys/mman.h>

int main(int argc, char **argv) {
  char path[4096];
  snprintf(path, sizeof path, "%s.table", argv[0]);
  int fd = open(path, O_RDWR | O_CREAT, 0600);
  CHECK(ftruncate(fd, 4096) == 0 && close(fd) == 0);
  fd = open(path, O_RDONLY);
  volatile char *table = mmap(NULL, 4096, PROT_READ, MAP_SHARED, fd, 0);
  close(fd);
  __AFL_INIT();
  if (first_byte(argv[1]) % 4 != 2) return 0;
  char next = table[0] + 1;
  CHECK(write(open(path, O_WRONLY), &next, 1) == 1 && table[0] == next);
}
