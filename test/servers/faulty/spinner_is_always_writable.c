// It always asks whether it may write, so no poll waits. Each message is met by another kind of
// poll.
// socket: tcp
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include "serve.h"

static int by_select(int fd) {
  fd_set readable, writable;
  FD_ZERO(&readable);
  FD_SET(fd, &readable);
  writable = readable;
  CHECK(select(fd + 1, &readable, &writable, NULL, NULL) > 0 && FD_ISSET(fd, &writable));
  return FD_ISSET(fd, &readable);
}

static int by_poll(int fd) {
  struct pollfd request = {fd, POLLIN | POLLOUT};
  CHECK(poll(&request, 1, 0) == 1 && request.revents & POLLOUT);
  return request.revents & POLLIN;
}

static int by_epoll(int instance) {
  struct epoll_event event;
  CHECK(epoll_wait(instance, &event, 1, 5000) == 1 && event.events & EPOLLOUT);
  return event.events & EPOLLIN;
}

int main(int argc, char **argv) {
  int client = accept(listen_on(SOCK_STREAM, argv[1]), NULL, NULL), instance = epoll_create1(0);
  CHECK(epoll_ctl(instance, EPOLL_CTL_ADD, client, &(struct epoll_event){EPOLLIN | EPOLLOUT}) == 0);
  char message[512];
  for (int messages = 0;;) {
    if (!(messages == 0 ? by_select(client) : messages == 1 ? by_epoll(instance) : by_poll(client)))
      continue;
    if (read(client, message, sizeof message) <= 0) return 0;
    handle(&messages, message);
  }
}
