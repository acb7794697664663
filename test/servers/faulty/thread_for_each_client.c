// A listener thread starts another for each client, which greets first, and at length.
// socket: tcp
// flags: -pthread
#include <pthread.h>
#include "serve.h"

static void *greet(void *client) {
  static char banner[100000];
  send((long)client, banner, sizeof banner, MSG_NOSIGNAL);
  converse((long)client);
  return NULL;
}

static void *await_clients(void *port) {
  int listener = listen_on(SOCK_STREAM, port);
  for (pthread_t thread;; pthread_detach(thread))
    CHECK(pthread_create(&thread, NULL, greet, (void *)(long)accept(listener, NULL, NULL)) == 0);
}

int main(int argc, char **argv) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, await_clients, argv[1]) == 0);
  for (;;) sleep(3600);
}
