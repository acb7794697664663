// A detached thread still running when main returns never reaches a later run.
// flags: -pthread
// stability: rewound
#include "../cases/check.h"

#include <pthread.h>
#include <stdatomic.h>

static atomic_int ticks;

static void *tick(void *unused) {
  for (;;) {
    ticks++;
    usleep(100);
  }
}

int main(int argc, char **argv) {
  usleep(500);
  CHECK(ticks == 0);
  int c = first_byte(argv[1]);
  if (c == 0xa7) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, tick, NULL) == 0);
    CHECK(pthread_detach(thread) == 0);
  } else if (c < 'a') {
    puts("no worker needed");
  }
  return 0;
}
