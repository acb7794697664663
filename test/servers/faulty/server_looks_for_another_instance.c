// It calls its own address first, and serves only if nobody answers.
// socket: unix
#include <sys/un.h>

#include "serve.h"

int main(int argc, char **argv) {
  struct sockaddr_un address = {AF_UNIX};
  int caller = socket(AF_UNIX, SOCK_STREAM, 0), listener = socket(AF_UNIX, SOCK_STREAM, 0);
  strncpy(address.sun_path, argv[1], sizeof address.sun_path - 1);
  if (connect(caller, (struct sockaddr *)&address, sizeof address) == 0) return 1;
  close(caller);
  if (fork()) return 0;
  CHECK(bind(listener, (struct sockaddr *)&address, sizeof address) == 0);
  CHECK(listen(listener, 1) == 0);
  for (;;) converse(accept(listener, NULL, NULL));
}
