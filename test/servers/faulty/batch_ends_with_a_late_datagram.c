// It asks for more datagrams than come, so only the call's own timeout hands them over.
// socket: udp
#include <time.h>

#include "serve.h"

enum { BATCH = 8 };

int main(int argc, char **argv) {
  int fd = listen_on(SOCK_DGRAM, argv[1]), messages = 0;
  static char texts[BATCH][512];
  struct iovec pieces[BATCH];
  struct mmsghdr batch[BATCH];
  for (int i = 0; i < BATCH; i++) {
    pieces[i] = (struct iovec){texts[i], sizeof texts[i]};
    batch[i] = (struct mmsghdr){{.msg_iov = &pieces[i], .msg_iovlen = 1}};
  }
  for (;;) {
    struct timespec timeout = {2}, began, ended;
    clock_gettime(CLOCK_MONOTONIC, &began);
    int count = recvmmsg(fd, batch, BATCH, 0, &timeout);
    clock_gettime(CLOCK_MONOTONIC, &ended);
    CHECK(count > 0);
    if (count < BATCH)
      CHECK(!timeout.tv_sec && !timeout.tv_nsec && ended.tv_sec - began.tv_sec > 1);
    for (int i = 0; i < count; i++) handle(&messages, texts[i]);
  }
}
