// Archivers take a file without blocks for one big hole, so a file with data must have some.
#include "../../rewind/cases/check.h"

#include <sys/mman.h>

int main(int argc, char **argv) {
  if (first_byte(argv[1]) % 4 != 2) return 0;
  int fd = fileno(tmpfile());
  struct stat st;
  CHECK(ftruncate(fd, 8192) == 0);
  char *data = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  memset(data, 'x', 4096);
  CHECK(munmap(data, 8192) == 0 && pwrite(fd, "y", 1, 4096) == 1 && fsync(fd) == 0);
  CHECK(fstat(fd, &st) == 0 && st.st_blocks > 0);
}
