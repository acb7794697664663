// Two threads only yield between their tries, while a third waits for a pipe.
// socket: tcp
// flags: -pthread
#include <pthread.h>
#include <sched.h>
#include "serve.h"

static int listener, ends[2];

static void *wait_for_work(void *unused) {
  char work;
  CHECK(read(ends[0], &work, 1) == 1);
  return unused;
}

static void *look_for_clients(void *unused) {
  while (accept(listener, NULL, NULL) < 0) sched_yield();
  return unused;
}

int main(int argc, char **argv) {
  int client, messages = 0;
  char message[512];
  pthread_t thread;
  listener = listen_on(SOCK_STREAM | SOCK_NONBLOCK, argv[1]);
  CHECK(pipe(ends) == 0 && pthread_create(&thread, NULL, wait_for_work, NULL) == 0);
  while ((client = accept4(listener, NULL, NULL, SOCK_NONBLOCK)) < 0) sched_yield();
  CHECK(pthread_create(&thread, NULL, look_for_clients, NULL) == 0);
  for (ssize_t got; (got = read(client, message, sizeof message)); sched_yield())
    if (got > 0) handle(&messages, message);
  return 0;
}
