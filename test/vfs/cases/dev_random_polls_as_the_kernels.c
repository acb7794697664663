// Unlike /dev/urandom, /dev/random has a poll method: it is only readable, and epoll accepts it.
#include "../../rewind/cases/check.h"

#include <poll.h>
#include <sys/epoll.h>

int main(int argc, char **argv) {
  if (first_byte(argv[1]) != 'A') return 0;
  struct pollfd watch = {open("/dev/random", O_RDWR), POLLIN | POLLOUT};
  struct epoll_event event = {EPOLLIN};
  CHECK(epoll_ctl(epoll_create1(0), EPOLL_CTL_ADD, watch.fd, &event) == 0);
  CHECK(poll(&watch, 1, 0) == 1 && watch.revents == POLLIN);
  return 0;
}
