// A control socket in the file system, which checks who is calling.
// socket: unix
#include <sys/select.h>
#include <sys/un.h>
#include "serve.h"

int main(int argc, char **argv) {
  struct sockaddr_un address = {AF_UNIX};
  int listener = socket(AF_UNIX, SOCK_STREAM, 0);
  strncpy(address.sun_path, argv[1], sizeof address.sun_path - 1);
  unlink(argv[1]);
  CHECK(bind(listener, (struct sockaddr *)&address, sizeof address) == 0 &&
        listen(listener, 1) == 0);
  for (fd_set ready;;) {
    struct ucred caller;
    FD_ZERO(&ready);
    FD_SET(listener, &ready);
    if (select(listener + 1, &ready, NULL, NULL, &(struct timeval){5}) < 1) continue;
    int client = accept(listener, NULL, NULL);
    CHECK(getsockopt(client, SOL_SOCKET, SO_PEERCRED, &caller, &(socklen_t){sizeof caller}) == 0);
    CHECK(caller.uid == getuid());
    converse(client);
  }
}
