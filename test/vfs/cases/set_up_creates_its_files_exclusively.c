// The fork server has made these for real by the time that a worker repeats its set-up.
#include "../../rewind/cases/check.h"

#include <sys/file.h>
#include <sys/mman.h>

int main(int argc, char **argv) {
  char folder[4096];
  // Each fork server has an engine of its own.
  snprintf(folder, sizeof folder, "%s.%d", argv[0], getppid());
  CHECK(mkdir(folder, 0700) == 0 && chdir(folder) == 0);
  int fd = open("table", O_RDWR | O_CREAT | O_EXCL, 0600);
  CHECK(flock(fd, LOCK_EX | LOCK_NB) == 0 && write(fd, "table", 5) == 5);
  const char *table = mmap(NULL, 5, PROT_READ, MAP_SHARED, fd, 0);
  __AFL_INIT();
  CHECK(!memcmp(table, "table", 5) && flock(fd, LOCK_EX | LOCK_NB) == 0);
  first_byte(argv[1]);
}
