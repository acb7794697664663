// Writes to a private mapping of the input reach neither the file nor others.
#include "check.h"

#include <sys/mman.h>

int main(int argc, char **argv) {
  const int writable = PROT_READ | PROT_WRITE;
  int c = first_byte(argv[1]);
  int fd = open(argv[1], O_RDONLY);
  off_t size = lseek(fd, 0, SEEK_END);
  if (size == 0) return 0;
  CHECK(mmap(NULL, size, writable, MAP_SHARED, fd, 0) == MAP_FAILED);
  CHECK(errno == EACCES);
  unsigned char *mine = mmap(NULL, size, writable, MAP_PRIVATE, fd, 0);
  CHECK(mine != MAP_FAILED && mine[0] == c);
  mine[0] = ~c;
  if (size % 4096) {
    CHECK(mine[size] == 0);
    mine[size] = '\n';
  }
  unsigned char *other = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
  CHECK(other != MAP_FAILED && other[0] == c && first_byte(argv[1]) == c);
  if (c & 1) CHECK(madvise(mine, size, MADV_DONTNEED) == 0 && mine[0] == c);
  if (c >= 'a') CHECK(munmap(mine, size) == 0 && other[0] == c);
  return 0;
}
