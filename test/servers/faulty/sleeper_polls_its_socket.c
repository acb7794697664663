// It never blocks on a socket, and sleeps for longer than any timeout before it looks at a message.
// socket: udp
#include "serve.h"

int main(int argc, char **argv) {
  int fd = listen_on(SOCK_DGRAM | SOCK_NONBLOCK, argv[1]), messages = 0;
  for (;;) {
    char message[512] = "";
    ssize_t got = recv(fd, message, sizeof message, 0);
    usleep(got < 0 ? 10000 : 1500000);
    if (got >= 0) handle(&messages, message);
  }
}
