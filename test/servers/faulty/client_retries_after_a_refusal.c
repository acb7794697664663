// A client that would wait for its server for ever.
// socket: tcp
#include "serve.h"

int main(int argc, char **argv) {
  struct sockaddr_in address = loopback(argv[1]);
  int fd = socket(AF_INET, SOCK_STREAM, 0);
  while (connect(fd, (struct sockaddr *)&address, sizeof address) != 0) sleep(1);
  converse(fd);
  return 0;
}
