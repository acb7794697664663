// Shared by every case: sockets on loopback, and a two-step protocol with one planted bug.
// A case gets its port, or its socket's path, as its only argument.
#pragma once
#include <arpa/inet.h>
#include <sys/socket.h>
#include "check.h"

static inline struct sockaddr_in loopback(const char *port) {
  return (struct sockaddr_in){AF_INET, htons(atoi(port)), {htonl(INADDR_LOOPBACK)}};
}

static inline int listen_on(int type, const char *port) {
  struct sockaddr_in address = loopback(port);
  int fd = socket(AF_INET, type, 0);
  CHECK(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0);
  CHECK(bind(fd, (struct sockaddr *)&address, sizeof address) == 0);
  CHECK((type & 0xf) == SOCK_DGRAM || listen(fd, 8) == 0);
  return fd;
}

// Only the second message can reach the bug, so the two must arrive apart.
static inline const char *handle(int *messages, const char *message) {
  static volatile char *volatile name;
  if (++*messages == 1) {
    CHECK(name == NULL);
    if (message[0] == 'H') name = malloc(4);
    return name ? "welcome\n" : "who?\n";
  }
  if (*messages == 2 && name && message[0] == '!') name[4] = 1;
  return "ok\n";
}

// Serves one blocking connection to its end.
static inline void converse(int fd) {
  char message[1 << 16];
  for (int messages = 0; read(fd, message, sizeof message) > 0;) {
    const char *reply = handle(&messages, message);
    send(fd, reply, strlen(reply), MSG_NOSIGNAL);
  }
  close(fd);
}
