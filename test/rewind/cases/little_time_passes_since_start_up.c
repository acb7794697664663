// A run that resumes an old snapshot does not see the snapshot's age on any clock.
#include <time.h>
#include "check.h"

int main(int argc, char **argv) {
  struct timespec start, end;
  struct stat made;
  time_t began = time(NULL);
  CHECK(clock_gettime(CLOCK_MONOTONIC, &start) == 0);
  first_byte(argv[1]);
  CHECK(clock_gettime(CLOCK_MONOTONIC, &end) == 0 && fstat(fileno(tmpfile()), &made) == 0);
  long elapsed_ms = (end.tv_sec - start.tv_sec) * 1000 + (end.tv_nsec - start.tv_nsec) / 1000000;
  CHECK(elapsed_ms >= 0 && elapsed_ms < 1100 && labs(made.st_mtime - began) <= 2);
  return 0;
}
