// A handler that makes system calls may interrupt any other call, and none loses its result.
// stability: any
#include "check.h"

#include <signal.h>
#include <sys/time.h>

static volatile sig_atomic_t ticks;
static int second_fd;

static void tick(int number) {
  int saved = errno;
  char byte;
  CHECK(pread(second_fd, &byte, 1, 0) == 1);
  ticks++;
  errno = saved;
}

int main(int argc, char **argv) {
  int c = first_byte(argv[1]), fd = open(argv[1], O_RDONLY);
  second_fd = open(argv[1], O_RDONLY);
  struct sigaction old, action = {.sa_handler = tick, .sa_flags = SA_RESTART};
  CHECK(sigaction(SIGALRM, &action, &old) == 0 && old.sa_handler == SIG_DFL);
  struct itimerval often = {{0, 60}, {0, 60}};
  CHECK(setitimer(ITIMER_REAL, &often, NULL) == 0);
  for (off_t at = 0; ticks < 100; at++) {
    unsigned char byte = 0;
    CHECK(lseek(fd, at, SEEK_SET) == at);
    CHECK(pread(fd, &byte, 1, 0) == 1 && byte == c);
  }
  return 0;
}
