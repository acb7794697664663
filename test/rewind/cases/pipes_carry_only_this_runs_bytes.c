// A new pipe is empty, keeps byte order, and reports EOF and EPIPE.
#include "check.h"

#include <signal.h>

int main(int argc, char **argv) {
  char data[512] = "", back[512];
  ssize_t len = read_input(argv[1], data, sizeof data);
  int ends[2];
  CHECK(pipe2(ends, O_NONBLOCK) == 0);
  CHECK(read(ends[0], back, 1) == -1 && errno == EAGAIN);
  CHECK(lseek(ends[0], 0, SEEK_CUR) == -1 && errno == ESPIPE);
  CHECK(write(ends[1], data, len) == len);
  if (data[0] < 'A') return 0;
  if (data[0] & 1) {
    CHECK(close(ends[1]) == 0 && read(ends[0], back, sizeof back) == len);
    CHECK(memcmp(back, data, len) == 0 && read(ends[0], back, 1) == 0);
  } else {
    signal(SIGPIPE, SIG_IGN);
    CHECK(close(ends[0]) == 0);
    CHECK(write(ends[1], "x", 1) == -1 && errno == EPIPE);
  }
  return 0;
}
