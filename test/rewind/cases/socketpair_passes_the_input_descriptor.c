// A socket pair keeps message bounds and can pass the open input file along.
// mode: fork-ok
#include "check.h"

#include <sys/socket.h>

int main(int argc, char **argv) {
  int c = first_byte(argv[1]), ends[2];
  char text[8];
  CHECK(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) == 0);
  CHECK(recv(ends[1], text, 8, MSG_DONTWAIT) == -1 && errno == EAGAIN);
  CHECK(send(ends[0], "ab", 2, 0) == 2 && send(ends[0], "c", 1, 0) == 1);
  CHECK(recv(ends[1], text, 8, 0) == 2);
  if (c < 'A') return 0;
  CHECK(recv(ends[1], text, 8, 0) == 1 && text[0] == 'c');
  if (c & 1) return 0;
  union {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof(int))];
  } control = {{CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS}};
  int fd = open(argv[1], O_RDONLY), received;
  memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
  struct iovec body = {text, 1};
  struct msghdr message = {NULL, 0, &body, 1, &control, sizeof control, 0};
  CHECK(sendmsg(ends[0], &message, 0) == 1);
  CHECK(recvmsg(ends[1], &message, 0) == 1);
  memcpy(&received, CMSG_DATA(&control.header), sizeof received);
  CHECK(received != fd && read(received, text, 1) == 1 && text[0] == (char)c);
  CHECK(lseek(fd, 0, SEEK_CUR) == 1);
  return 0;
}
