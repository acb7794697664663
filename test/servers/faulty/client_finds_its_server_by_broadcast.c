// It asks everyone, and talks on with the one that answers.
// socket: udp
#include "serve.h"

int main(int argc, char **argv) {
  struct sockaddr_in address = loopback(argv[1]);
  int fd = socket(AF_INET, SOCK_DGRAM, 0), messages = 0;
  char message[512] = "";
  address.sin_addr.s_addr = inet_addr("127.255.255.255");
  CHECK(setsockopt(fd, SOL_SOCKET, SO_BROADCAST, &(int){1}, sizeof(int)) == 0);
  for (const char *words = "anyone?\n";; words = handle(&messages, message)) {
    socklen_t bytes = sizeof address;
    CHECK(sendto(fd, words, strlen(words), 0, (struct sockaddr *)&address, bytes) > 0);
    CHECK(recvfrom(fd, message, sizeof message, 0, (struct sockaddr *)&address, &bytes) >= 0);
    CHECK(address.sin_addr.s_addr == htonl(INADDR_LOOPBACK));
  }
}
