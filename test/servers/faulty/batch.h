// Room for more datagrams than the tests send.
#pragma once
#include <sys/socket.h>

enum { BATCH = 8 };
static char texts[BATCH][512];

static inline struct mmsghdr *batch_into_texts(void) {
  static struct iovec pieces[BATCH];
  static struct mmsghdr batch[BATCH];
  for (int i = 0; i < BATCH; i++) {
    pieces[i] = (struct iovec){texts[i], sizeof texts[i]};
    batch[i] = (struct mmsghdr){{.msg_iov = &pieces[i], .msg_iovlen = 1}};
  }
  return batch;
}
