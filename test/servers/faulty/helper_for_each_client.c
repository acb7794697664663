// Once it has a client it starts a helper, and talks on by itself.
// socket: tcp
#include "serve.h"

int main(int argc, char **argv) {
  for (int listener = listen_on(SOCK_STREAM, argv[1]);;) {
    int client = accept(listener, NULL, NULL);
    if (fork() == 0) _exit(0);
    if (argc > 2)
      close(client);
    else
      converse(client);
  }
}
