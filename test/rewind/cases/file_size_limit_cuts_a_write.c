// A write that crosses RLIMIT_FSIZE is short, and the next one fails.
// mode: fork-ok
#include "check.h"

#include <signal.h>
#include <sys/resource.h>

int main(int argc, char **argv) {
  static const char data[200];
  if (first_byte(argv[1]) & 1) return 0;
  int fd = fileno(tmpfile());
  signal(SIGXFSZ, SIG_IGN);
  CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, 100}) == 0);
  CHECK(write(fd, data, sizeof data) == 100);
  CHECK(write(fd, data, 1) == -1 && errno == EFBIG);
  return 0;
}
