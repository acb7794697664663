// An input that is renamed or unlinked stays readable, and the next one exists.
#include "check.h"

#include <limits.h>

int main(int argc, char **argv) {
  int c = first_byte(argv[1]);
  int fd = open(argv[1], O_RDONLY);
  struct stat before, after;
  CHECK(fstat(fd, &before) == 0 && before.st_nlink >= 1);
  if (c < 'A') return 0;
  if (c & 1) {
    char done[PATH_MAX];
    snprintf(done, sizeof done, "%s.done", argv[1]);
    CHECK(rename(argv[1], done) == 0 && first_byte(done) == c);
    CHECK(unlink(done) == 0);
  } else {
    CHECK(unlink(argv[1]) == 0);
  }
  CHECK(open(argv[1], O_RDONLY) == -1 && errno == ENOENT);
  CHECK(fstat(fd, &after) == 0 && after.st_nlink == before.st_nlink - 1);
  unsigned char again;
  CHECK(read(fd, &again, 1) == 1 && again == c);
  return 0;
}
