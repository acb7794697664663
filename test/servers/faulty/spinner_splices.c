// It never waits or sleeps, and moves its data through a pipe, in both directions.
// socket: tcp
#include "serve.h"

int main(int argc, char **argv) {
  int listener = listen_on(SOCK_STREAM | SOCK_NONBLOCK, argv[1]), client, ends[2], messages = 0;
  char message[512];
  CHECK(pipe(ends) == 0);
  while ((client = accept4(listener, NULL, NULL, SOCK_NONBLOCK)) < 0) continue;
  for (;;) {
    ssize_t got = splice(client, NULL, ends[1], NULL, sizeof message, 0);
    if (got == 0) break;
    if (got < 0) continue;
    CHECK(read(ends[0], message, got) == got);
    const char *reply = handle(&messages, message);
    ssize_t bytes = write(ends[1], reply, strlen(reply));
    CHECK(splice(ends[0], NULL, client, NULL, bytes, 0) == bytes);
  }
  while (accept(listener, NULL, NULL) < 0) continue;
  return 1;
}
