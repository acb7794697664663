// It asks for more datagrams than come, so only the socket's timeout hands them over.
// socket: udp
#include <sys/time.h>
#include "batch.h"
#include "serve.h"

int main(int argc, char **argv) {
  int fd = listen_on(SOCK_DGRAM, argv[1]), messages = 0;
  CHECK(setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){1}, sizeof(struct timeval)) == 0);
  struct mmsghdr *batch = batch_into_texts();
  for (;;) {
    int count = recvmmsg(fd, batch, BATCH, 0, NULL);
    for (int i = 0; i < count; i++) handle(&messages, texts[i]);
  }
}
