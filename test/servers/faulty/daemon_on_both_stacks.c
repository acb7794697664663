// A daemon that resolves its addresses, forks twice, and tells its first parent through a pipe.
// socket: tcp
#include <fcntl.h>
#include <ifaddrs.h>
#include <netdb.h>
#include <poll.h>
#include <syslog.h>

#include "serve.h"

static void leave_parent(int ready) {
  pid_t parent = getpid();
  if (fork()) _exit(ready >= 0 && read(ready, &(char){0}, 1) != 1);
  CHECK(getpid() != parent && setsid() == getpid());
}

int main(int argc, char **argv) {
  struct addrinfo *found, wanted = {.ai_socktype = SOCK_STREAM};
  struct ifaddrs *interfaces;
  struct pollfd listeners[2];
  int count = 0, ready[2];
  CHECK(getifaddrs(&interfaces) == 0 && getaddrinfo(NULL, argv[1], &wanted, &found) == 0);
  for (; found; found = found->ai_next) {
    int fd = socket(found->ai_family, SOCK_STREAM, 0);
    CHECK(bind(fd, found->ai_addr, found->ai_addrlen) == 0 && listen(fd, 1) == 0);
    listeners[count++] = (struct pollfd){fd, POLLIN};
  }
  CHECK(pipe(ready) == 0);
  leave_parent(ready[0]);
  close(ready[0]);
  leave_parent(-1);
  CHECK(write(ready[1], "", 1) == 1 && chdir("/") == 0);
  for (int fd = 0; fd < 3; fd++) CHECK(dup2(open("/dev/null", O_RDWR), fd) == fd);
  syslog(LOG_DEBUG, "ready");
  while (poll(listeners, count, -1) > 0)
    converse(accept(listeners[!listeners[0].revents].fd, NULL, NULL));
}
