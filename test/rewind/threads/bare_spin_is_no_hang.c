// A loop that makes no call waits for another thread. That may be slow, but it ends.
// flags: -pthread
// stability: any
// mode: fork-ok
#include "../cases/check.h"

#include <pthread.h>
#include <stdatomic.h>

static atomic_int turn;

static void *reply(void *unused) {
  while (turn != 1) continue;
  return turn = 2, NULL;
}

int main(int argc, char **argv) {
  pthread_t thread;
  first_byte(argv[1]);
  CHECK(pthread_create(&thread, NULL, reply, NULL) == 0);
  turn = 1;
  while (turn != 2) continue;
  return pthread_join(thread, NULL);
}
