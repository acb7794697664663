// read, pread, readv and lseek agree on the input's bytes and on its end.
#include "check.h"

#include <sys/uio.h>

int main(int argc, char **argv) {
  static unsigned char whole[(1 << 20) + 1];
  ssize_t size = read_input(argv[1], whole, sizeof whole);
  int fd = open(argv[1], O_RDONLY);
  CHECK(lseek(fd, 0, SEEK_END) == size && lseek(fd, 0, SEEK_SET) == 0);
  char part[64];
  struct iovec pieces[] = {{part, 3}, {NULL, 0}, {part + 3, 61}};
  ssize_t head = size < 64 ? size : 64;
  CHECK(readv(fd, pieces, 3) == head && memcmp(part, whole, head) == 0);
  CHECK(lseek(fd, 0, SEEK_CUR) == head && lseek(fd, 1, SEEK_SET) == 1);
  CHECK(pread(fd, part, 64, size - head) == head);
  CHECK(memcmp(part, whole + size - head, head) == 0);
  CHECK(lseek(fd, 0, SEEK_CUR) == 1 && pread(fd, part, 1, size) == 0);
  if (whole[0] & 1) {
    CHECK(lseek(fd, 1l << 32, SEEK_END) == size + (1l << 32));
    CHECK(read(fd, part, 1) == 0);
  }
  if (whole[0] >= 'a') {
    CHECK(lseek(fd, -1, SEEK_SET) == -1 && errno == EINVAL);
    CHECK(pread(fd, part, 1, -1) == -1 && errno == EINVAL);
    CHECK(pread(fd, (void *)8, 1, 0) == -1 && errno == EFAULT);
    CHECK(lseek(fd, size, SEEK_DATA) == -1 && errno == ENXIO);
  }
  return 0;
}
