// select looks no further than the table of descriptors reaches, which one run grows.
#include "../../rewind/cases/check.h"

#include <sys/resource.h>
#include <sys/select.h>

int main(int argc, char **argv) {
  struct rlimit limit;
  CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0);
  limit.rlim_cur = limit.rlim_max;
  CHECK(setrlimit(RLIMIT_NOFILE, &limit) == 0);
  if (first_byte(argv[1]) == 1) return dup2(STDIN_FILENO, 2000) < 0 && limit.rlim_cur > 2000;
  fd_set sets[2];
  memset(sets, 0xff, sizeof sets);
  FD_ZERO(&sets[0]);
  CHECK(select(2 * FD_SETSIZE, &sets[0], NULL, NULL, &(struct timeval){0}) == 0);
  CHECK(FD_ISSET(0, &sets[1]));
  return 0;
}
