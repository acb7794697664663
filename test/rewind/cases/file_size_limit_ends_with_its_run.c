// One run's RLIMIT_FSIZE binds its own files, and not those of the next.
#include "check.h"

#include <sys/resource.h>

int main(int argc, char **argv) {
  static const char data[8192];
  int is_limited = first_byte(argv[1]) & 1;
  if (is_limited) CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, 100}) == 0);
  size_t bytes = is_limited ? 100 : sizeof data;
  CHECK(write(fileno(tmpfile()), data, bytes) == (ssize_t)bytes);
  return 0;
}
