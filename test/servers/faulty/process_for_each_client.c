// The bug is in the child that the server forks for a connection.
// socket: tcp
#include <signal.h>
#include "serve.h"

int main(int argc, char **argv) {
  int listener = listen_on(SOCK_STREAM, argv[1]);
  signal(SIGCHLD, SIG_IGN);
  for (int client;; close(client)) {
    client = accept(listener, NULL, NULL);
    if (fork()) continue;
    close(listener), alarm(150);
    converse(client);
    _exit(0);
  }
}
