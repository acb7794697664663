// A flock taken before the fork server still stands against a second opening of the file.
#include "../../rewind/cases/check.h"

#include <sys/file.h>

int main(int argc, char **argv) {
  CHECK(flock(open(argv[0], O_RDONLY), LOCK_EX) == 0);
  __AFL_INIT();
  if (first_byte(argv[1]) % 4 != 2) return 0;
  CHECK(flock(open(argv[0], O_RDONLY), LOCK_EX | LOCK_NB) == -1 && errno == EWOULDBLOCK);
}
