// An event loop reports only what this run registered and signalled.
#include "check.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>

int main(int argc, char **argv) {
  static int loop = -1;
  if (loop < 0) loop = epoll_create1(EPOLL_CLOEXEC);
  int c = first_byte(argv[1]);
  int wake = eventfd(0, EFD_NONBLOCK);
  struct epoll_event ready[4], watch = {EPOLLIN, {.fd = wake}};
  CHECK(epoll_ctl(loop, EPOLL_CTL_ADD, wake, &watch) == 0);
  CHECK(epoll_ctl(loop, EPOLL_CTL_ADD, wake, &watch) == -1 && errno == EEXIST);
  CHECK(epoll_wait(loop, ready, 4, 0) == 0);
  if (c < 'A') return 0;
  CHECK(eventfd_write(wake, c) == 0);
  CHECK(epoll_wait(loop, ready, 4, -1) == 1 && ready[0].data.fd == wake);
  if (c > 127) {
    eventfd_t total;
    CHECK(eventfd_read(wake, &total) == 0 && total == (eventfd_t)c);
    CHECK(epoll_wait(loop, ready, 4, 0) == 0);
  }
  return 0;
}
