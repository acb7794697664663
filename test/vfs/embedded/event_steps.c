// Random calls on pipes and eventfd, and the three ways of asking what is ready.

#include "lockstep.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/select.h>

static bool is_kind(int fd, const char *label) {
  char link[32], text[64] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
  return readlink(link, text, sizeof text - 1) > 0 && strstr(text, label);
}

int any_fd_of(const char *label) {
  int fd = any_fd();
  for (int tries = 0; tries < 8 && !is_kind(fd, label); tries++) fd = any_fd();
  return fd;
}

static void poll_some(void) {
  struct pollfd *items = (struct pollfd *)out.small;
  for (int i = 0; i < 6; i++)
    items[i] = (struct pollfd){any_fd(), (short)ANY_OF(0, POLLIN, POLLOUT, 0x23c7, 0x23c7), 1};
  if (ONE_IN(2))
    BOTH(poll, items, below(7), 0);
  else
    BOTH(ppoll, items, 6, &(struct timespec){0}, NULL, 8);
}

static void select_some(void) {
  uint64_t *sets = (uint64_t *)out.small;
  memset(sets, 0, 3 * sizeof *sets);
  for (int i = 0; i < 6; i++) sets[i % 3] |= 1UL << (any_fd() & 31);
  if (ONE_IN(2))
    BOTH(select, below(40), &sets[0], &sets[1], ONE_IN(2) ? &sets[2] : NULL, &(struct timeval){0});
  else
    BOTH(pselect6, USUAL_FDS, &sets[0], &sets[1], &sets[2], &(struct timespec){0});
}

static void control_epoll(void) {
  int fd = any_fd();
  struct epoll_event event = {.data.u64 = fd};
  event.events =
      ANY_OF(EPOLLIN, EPOLLOUT, EPOLLIN | EPOLLOUT | EPOLLRDHUP) | MAYBE(6, EPOLLONESHOT);
  if (ONE_IN(3)) event.events |= EPOLLET;
  // When a socket's writers are woken without news is up to the kernel's version.
  if (event.events & EPOLLET && is_kind(fd, "socket")) event.events &= ~EPOLLOUT;
  note("events %#x ", event.events);
  BOTH(epoll_ctl, any_fd_of("eventpoll"),
       ANY_OF(EPOLL_CTL_ADD, EPOLL_CTL_ADD, EPOLL_CTL_ADD, EPOLL_CTL_MOD, EPOLL_CTL_DEL), fd,
       &event);
}

static void transfer(void) {
  int fd = any_fd_of(ONE_IN(4) ? "eventfd" : "pipe");
  size_t bytes = ONE_IN(6) ? below(DATA_BYTES) : any_size();
  uint64_t count = ANY_OF(0, 1, 2, -1, -3);
  if (is_kind(fd, "socket")) return;
  if (is_kind(fd, "eventfd")) bytes = below(12);
  if (ONE_IN(2))
    BOTH(read, fd, out.data, bytes);
  else if (is_kind(fd, "eventfd"))
    BOTH(write, fd, &count, ANY_OF(8, 8, 8, 4));
  else
    BOTH(write, fd, any_data(), bytes);
}

static void splice_something(void) {
  int pipe = any_fd_of("pipe"), file = any_fd_of("/real/");
  if (!is_kind(file, "/real/") || is_kind(file, "/real/d")) return;
  out.offsets[0] = (off_t)any_size();
  off_t *position = ONE_IN(2) ? out.offsets : NULL;
  size_t bytes = ONE_IN(3) ? 20000 : any_size();
  if (ONE_IN(2))
    BOTH(splice, file, position, pipe, NULL, bytes, MAYBE(2, SPLICE_F_NONBLOCK));
  else if (ONE_IN(2))
    BOTH(splice, pipe, NULL, file, position, bytes, MAYBE(2, SPLICE_F_NONBLOCK));
  else if (is_kind(pipe, "pipe"))
    BOTH(sendfile, pipe, file, position, bytes);
}

static void make_something(void) {
  switch (below(4)) {
    case 0: BOTH(eventfd2, below(3), EFD_NONBLOCK | MAYBE(2, EFD_SEMAPHORE)); break;
    case 1: BOTH(epoll_create1, MAYBE(2, EPOLL_CLOEXEC)); break;
    default: BOTH(pipe2, ONE_IN(20) ? NULL : out.fds, O_NONBLOCK | MAYBE(2, O_CLOEXEC));
  }
}

void event_step(void) {
  switch (below(16)) {
    case 0:
    case 1: make_something(); break;
    case 2: poll_some(); break;
    case 3: select_some(); break;
    case 4:
    case 5:
    case 6: control_epoll(); break;
    case 7:
    case 8:
    case 9: BOTH(epoll_wait, any_fd_of("eventpoll"), out.small, below(5), 0); break;
    case 10:
      BOTH(fcntl, any_fd_of("pipe"), ANY_OF(F_GETPIPE_SZ, F_SETPIPE_SZ), ANY_OF(1, 9000, 70000));
      BOTH_WITH(normalize_status, fstat, any_fd(), &out.status);
      break;
    case 11: splice_something(); break;
    default: transfer();
  }
}
