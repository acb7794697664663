// It forks in the run, and the child reports to its parent.
// socket: udp
#include <signal.h>

#include "serve.h"

int main(int argc, char **argv) {
  int fd = listen_on(SOCK_DGRAM, argv[1]), messages = 0;
  char message[512] = "";
  pid_t first = getpid();
  signal(SIGUSR1, SIG_IGN);
  CHECK(recv(fd, message, sizeof message, 0) >= 0 && getpid() == first);
  while (fork()) pause();
  CHECK(getpid() != first && getppid() == first && kill(first, SIGUSR1) == 0);
  do handle(&messages, message);
  while (recv(fd, message, sizeof message, 0) >= 0);
}
