// The input is always ready for select and poll, and epoll refuses it.
#include "check.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/select.h>

int main(int argc, char **argv) {
  int c = first_byte(argv[1]);
  int fd = open(argv[1], O_RDONLY), waiting;
  off_t size = lseek(fd, 0, SEEK_END);
  if (c & 1) CHECK(lseek(fd, 0, SEEK_SET) == 0);
  CHECK(ioctl(fd, FIONREAD, &waiting) == 0 && waiting == (c & 1 ? size : 0));
  CHECK(!isatty(fd) && errno == ENOTTY);
  struct pollfd watch = {fd, POLLIN | POLLOUT, 0};
  CHECK(poll(&watch, 1, -1) == 1 && watch.revents == (POLLIN | POLLOUT));
  fd_set readable;
  FD_ZERO(&readable);
  FD_SET(fd, &readable);
  CHECK(select(fd + 1, &readable, NULL, NULL, NULL) == 1);
  if (c >= 'a') {
    struct epoll_event event = {.events = EPOLLIN};
    int loop = epoll_create1(0);
    CHECK(epoll_ctl(loop, EPOLL_CTL_ADD, fd, &event) == -1 && errno == EPERM);
  }
  CHECK(close(fd) == 0 && poll(&watch, 1, 0) == 1 && watch.revents == POLLNVAL);
  return 0;
}
