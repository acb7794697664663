// exit in one thread ends the others; pthread_exit in main leaves the process to them.
// flags: -pthread
// stability: rewound
#include "../cases/check.h"

#include <pthread.h>

static pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER;
static pthread_t main_thread;
static int first;

static void *finish(void *unused) {
  if (first & 1) exit(3);
  CHECK(pthread_join(main_thread, NULL) == 0);
  return NULL;
}

int main(int argc, char **argv) {
  pthread_t thread;
  CHECK(pthread_mutex_trylock(&held) == 0);
  first = first_byte(argv[1]);
  main_thread = pthread_self();
  CHECK(pthread_create(&thread, NULL, finish, NULL) == 0);
  if (first & 1) pause(), abort();
  pthread_exit(NULL);
}
