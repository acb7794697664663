// A 3 MiB output file reads back intact, with holes and copied input in place.
#include "check.h"

#include <sys/sendfile.h>

enum { BLOCK = 1 << 16, BLOCKS = 48, SIZE = BLOCK * BLOCKS };

int main(int argc, char **argv) {
  static unsigned char block[BLOCK];
  int c = first_byte(argv[1]);
  char name[] = "render-XXXXXX";
  int fd = mkstemp(name);
  CHECK(fd >= 0 && unlink(name) == 0 && lseek(fd, 0, SEEK_END) == 0);
  for (int i = 0; i < BLOCKS; i++) {
    memset(block, c + i, BLOCK);
    CHECK(write(fd, block, BLOCK) == BLOCK);
  }
  for (int i = 0; i < BLOCKS; i++) {
    CHECK(pread(fd, block, 2, (i + 1) * BLOCK - 2) == 2);
    CHECK(block[0] == (c + i) % 256 && block[1] == block[0]);
  }
  if (c & 1) {
    CHECK(sendfile(fd, open(argv[1], O_RDONLY), NULL, 1) == 1);
    CHECK(pread(fd, block, 2, SIZE) == 1 && block[0] == c);
  }
  if (c > 127) {
    CHECK(pwrite(fd, "end", 3, 5l << 30) == 3);
    CHECK(pread(fd, block, 1, 1l << 32) == 1 && block[0] == 0);
  }
  return 0;
}
