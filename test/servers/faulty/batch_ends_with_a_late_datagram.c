// It asks for more datagrams than come, so only the call's own timeout hands them over.
// socket: udp
#include <time.h>

#include "batch.h"
#include "serve.h"

int main(int argc, char **argv) {
  int fd = listen_on(SOCK_DGRAM, argv[1]), messages = 0;
  struct mmsghdr *batch = batch_into_texts();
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
