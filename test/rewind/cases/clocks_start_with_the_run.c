// A time read before the input is this run's, and CPU time starts near zero.
#include "check.h"

#include <sys/resource.h>
#include <time.h>

static double seconds(clockid_t clock) {
  struct timespec now;
  CHECK(clock_gettime(clock, &now) == 0);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int argc, char **argv) {
  double start = seconds(CLOCK_REALTIME);
  struct stat input;
  struct rusage usage;
  CHECK(stat(argv[1], &input) == 0 && getrusage(RUSAGE_SELF, &usage) == 0);
  CHECK(start >= (double)input.st_mtim.tv_sec + (double)input.st_mtim.tv_nsec / 1e9 - 0.25);
  CHECK(seconds(CLOCK_PROCESS_CPUTIME_ID) < 0.2 && usage.ru_utime.tv_usec < 200000);
  if (first_byte(argv[1]) != 0xa7) return 0;
  for (volatile long spin = 0; spin < 150000000; spin++) continue;
  CHECK(usleep(300000) == 0);
  return 0;
}
