// The master alone asks for SIGIO, which would kill the worker.
// socket: tcp
#include <sys/ioctl.h>

#include "serve.h"

int main(int argc, char **argv) {
  int listener = listen_on(SOCK_STREAM, argv[1]), channel[2];
  CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, channel) == 0);
  CHECK(ioctl(channel[0], FIOASYNC, &(int){1}) == 0 && fcntl(channel[0], F_SETOWN, getpid()) == 0);
  while (fork()) pause();
  CHECK(write(channel[1], "ready", 5) == 5);
  for (;;) converse(accept(listener, NULL, NULL));
}
