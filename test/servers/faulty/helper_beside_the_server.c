// The child is only a logger, so here it is the parent that serves.
// socket: tcp
#include "serve.h"

int main(int argc, char **argv) {
  int listener = listen_on(SOCK_STREAM, argv[1]), log[2];
  CHECK(pipe(log) == 0);
  if (!fork()) {
    close(log[1]);
    while (read(log[0], &(char){0}, 1) > 0) continue;
    _exit(0);
  }
  close(log[0]);
  for (;;) {
    int client = accept(listener, NULL, NULL);
    CHECK(write(log[1], "client\n", 7) == 7);
    converse(client);
  }
}
