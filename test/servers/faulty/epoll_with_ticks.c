// An edge-triggered event loop that wakes every second, so it never waits without a deadline.
// socket: tcp
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include "serve.h"

static void watch(int poller, int fd) {
  CHECK(epoll_ctl(poller, EPOLL_CTL_ADD, fd,
                  &(struct epoll_event){EPOLLIN | EPOLLET, {.fd = fd}}) == 0);
}

int main(int argc, char **argv) {
  int poller = epoll_create1(0), listener = listen_on(SOCK_STREAM | SOCK_NONBLOCK, argv[1]),
      messages = 0;
  static char message[1 << 16];
  watch(poller, listener);
  for (struct epoll_event event;;) {
    if (epoll_wait(poller, &event, 1, 1000) < 1) continue;
    int fd = event.data.fd, client;
    ssize_t got;
    if (fd == listener) {
      while ((client = accept4(listener, NULL, NULL, SOCK_NONBLOCK)) >= 0) {
        CHECK(setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) == 0);
        watch(poller, client);
      }
      continue;
    }
    while ((got = read(fd, message, sizeof message)) > 0) {
      const char *reply = handle(&messages, message);
      send(fd, reply, strlen(reply), MSG_NOSIGNAL);
    }
    if (got == 0) close(fd);
  }
}
