// It never waits or sleeps, and reads only what FIONREAD has announced.
// socket: udp
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <time.h>
#include "serve.h"

int main(int argc, char **argv) {
  int fd = listen_on(SOCK_DGRAM, argv[1]), instance = epoll_create1(0);
  char message[512];
  for (int messages = 0, unread;;) {
    struct epoll_event event;
    CHECK(syscall(SYS_epoll_pwait2, instance, &event, 1, &(struct timespec){0}, NULL, 0) == 0);
    CHECK(ioctl(fd, FIONREAD, &unread) == 0);
    if (unread && recv(fd, message, sizeof message, 0) > 0) handle(&messages, message);
  }
}
