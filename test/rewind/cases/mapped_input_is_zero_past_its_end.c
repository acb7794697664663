// A mapped input matches read and is zero-padded, even after a longer input.
#include "check.h"

#include <sys/mman.h>

int main(int argc, char **argv) {
  static char copy[(1 << 20) + 4096];
  static const char zeros[4096];
  size_t size = read_input(argv[1], copy, sizeof copy);
  int fd = open(argv[1], O_RDONLY);
  int sharing = size && (copy[0] & 1) ? MAP_SHARED : MAP_PRIVATE;
  char *map = mmap(NULL, size, PROT_READ, sharing, fd, 0);
  int folder = open(".", O_RDONLY);
  CHECK(mmap(NULL, 0, PROT_READ, sharing, folder, 0) == MAP_FAILED && errno == EINVAL);
  if (size == 0) {
    CHECK(map == MAP_FAILED && errno == EINVAL);
    return 0;
  }
  CHECK(map != MAP_FAILED && memcmp(map, copy, size) == 0);
  if (size > 4096) {
    char *rest = mmap(NULL, size - 4096, PROT_READ, sharing, fd, 4096);
    CHECK(rest != MAP_FAILED && memcmp(rest, copy + 4096, size - 4096) == 0);
  }
  CHECK(close(fd) == 0 && memcmp(map + size, zeros, -size % 4096) == 0);
  if (copy[0] >= 'a') CHECK(munmap(map, size) == 0);
  return 0;
}
