// close_range releases each file where its last descriptor stood, from the highest one down.
#include "../../rewind/cases/check.h"

#include <sys/epoll.h>

enum { PIPES = 3, FIRST_WRITER = 20 };

int main(int argc, char **argv) {
  first_byte(argv[1]);
  int epoll = epoll_create1(0), ends[2];
  for (int i = 0; i < PIPES; i++) {
    CHECK(pipe(ends) == 0 && dup2(ends[1], FIRST_WRITER + i) >= 0 && close(ends[1]) == 0);
    CHECK(epoll_ctl(epoll, EPOLL_CTL_ADD, ends[0], &(struct epoll_event){.data.fd = i}) == 0);
  }
  CHECK(dup2(FIRST_WRITER, FIRST_WRITER + PIPES) >= 0);
  CHECK(close_range(FIRST_WRITER, FIRST_WRITER + PIPES, 0) == 0);
  struct epoll_event events[PIPES];
  CHECK(epoll_wait(epoll, events, PIPES, 0) == PIPES);
  CHECK(events[0].data.fd == 0 && events[1].data.fd == 2 && events[2].data.fd == 1);
  return 0;
}
