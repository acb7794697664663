// A logger that rotates by size sees its own line in a file that was opened before the fork server.
#include "../../rewind/cases/check.h"

int main(int argc, char **argv) {
  int log = open("/tmp", O_TMPFILE | O_WRONLY | O_APPEND, 0600);
  CHECK(log >= 0);
  __AFL_INIT();
  if (first_byte(argv[1]) % 4 != 2) return 0;
  struct stat before, after;
  CHECK(fstat(log, &before) == 0 && write(log, "line\n", 5) == 5 && fstat(log, &after) == 0);
  CHECK(after.st_size == before.st_size + 5);
}
