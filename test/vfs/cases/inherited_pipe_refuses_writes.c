// Writes to descriptors from before the fork server get the kernel's errors, not a blanket success.
#include "../../rewind/cases/check.h"

#include <signal.h>

int main(int argc, char **argv) {
  int ends[2];
  signal(SIGPIPE, SIG_IGN);
  CHECK(pipe(ends) == 0 && close(ends[0]) == 0);
  __AFL_INIT();
  if (first_byte(argv[1]) % 4 == 2) CHECK(write(ends[1], "x", 1) == -1 && errno == EPIPE);
}
