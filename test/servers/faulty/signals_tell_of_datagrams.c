// It reads only when SIGIO says so.
// socket: udp
#include <signal.h>

#include "serve.h"

static int fd, messages;

static void read_one(int number) {
  char message[512] = "";
  if (recv(fd, message, sizeof message, MSG_DONTWAIT) >= 0) handle(&messages, message);
}

int main(int argc, char **argv) {
  fd = listen_on(SOCK_DGRAM, argv[1]);
  signal(SIGIO, read_one);
  CHECK(fcntl(fd, F_SETOWN, getpid()) == 0 && fcntl(fd, F_SETFL, O_ASYNC) == 0);
  CHECK(fcntl(fd, F_GETFL) & O_ASYNC);
  for (;;) pause();
}
