// A non-blocking listener can bind its name again and has no old connections.
#include "check.h"

#include <sys/socket.h>
#include <sys/un.h>

int main(int argc, char **argv) {
  struct sockaddr_un name = {.sun_family = AF_UNIX};
  snprintf(name.sun_path + 1, 64, "listening-address-%d", getpid());
  int server = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
  CHECK(bind(server, (struct sockaddr *)&name, sizeof name) == 0);
  CHECK(listen(server, 4) == 0);
  CHECK(accept(server, NULL, NULL) == -1 && errno == EAGAIN);
  unsigned char c = first_byte(argv[1]), back;
  if (c < 'A') return 0;
  int client = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
  CHECK(connect(client, (struct sockaddr *)&name, sizeof name) == 0);
  CHECK(write(client, &c, 1) == 1);
  if (c > 127) return 0;
  int peer = accept4(server, NULL, NULL, SOCK_NONBLOCK);
  CHECK(read(peer, &back, 1) == 1 && back == c);
  CHECK(read(peer, &back, 1) == -1 && errno == EAGAIN);
  CHECK(shutdown(client, SHUT_WR) == 0 && read(peer, &back, 1) == 0);
  return 0;
}
