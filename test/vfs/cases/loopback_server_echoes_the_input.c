// TCP and UDP carry the input between sockets of one process, and a closed port refuses.
#include "../../rewind/cases/check.h"

#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

static struct sockaddr_in address = {.sin_family = AF_INET};

static int bound_socket(int type) {
  address.sin_port = 0;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  int fd = socket(AF_INET, type | SOCK_NONBLOCK, 0);
  CHECK(bind(fd, (struct sockaddr *)&address, sizeof address) == 0);
  CHECK(getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address}) == 0);
  return fd;
}

static int when(int fd, short event) {
  CHECK(poll(&(struct pollfd){fd, event, 0}, 1, 900) == 1);
  return fd;
}

int main(int argc, char **argv) {
  char data[1000] = "", back[1000];
  ssize_t size = 1 + read_input(argv[1], data, sizeof data - 1);
  int sender = bound_socket(SOCK_DGRAM), receiver = bound_socket(SOCK_DGRAM);
  CHECK(sendto(sender, data, size, 0, (struct sockaddr *)&address, sizeof address) == size);
  CHECK(recv(when(receiver, POLLIN), back, 1, MSG_TRUNC) == size && back[0] == data[0]);

  int listener = bound_socket(SOCK_STREAM), client = socket(AF_INET, SOCK_STREAM, 0);
  CHECK(connect(client, (struct sockaddr *)&address, sizeof address) == -1 &&
        errno == ECONNREFUSED);
  CHECK(listen(listener, 1) == 0);
  CHECK(connect(client, (struct sockaddr *)&address, sizeof address) == 0);
  int server = accept(when(listener, POLLIN), NULL, NULL);
  CHECK(send(client, data, size, 0) == size && shutdown(client, SHUT_WR) == 0);
  CHECK(recv(server, back, sizeof back, MSG_WAITALL) == size && !memcmp(back, data, size));
  CHECK(setsockopt(server, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, 8) == 0);
  CHECK(close(server) == 0 && read(client, back, 1) == -1 && errno == ECONNRESET);
  return 0;
}
