// It asks for more datagrams than come, so only the socket's timeout hands them over.
// socket: udp
#include <sys/time.h>
#include "serve.h"

enum { BATCH = 8 };

int main(int argc, char **argv) {
  int fd = listen_on(SOCK_DGRAM, argv[1]), messages = 0;
  CHECK(setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){1}, sizeof(struct timeval)) == 0);
  static char texts[BATCH][512];
  struct iovec pieces[BATCH];
  struct mmsghdr batch[BATCH];
  for (int i = 0; i < BATCH; i++) {
    pieces[i] = (struct iovec){texts[i], sizeof texts[i]};
    batch[i] = (struct mmsghdr){{.msg_iov = &pieces[i], .msg_iovlen = 1}};
  }
  for (;;) {
    int count = recvmmsg(fd, batch, BATCH, 0, NULL);
    for (int i = 0; i < count; i++) handle(&messages, texts[i]);
  }
}
