// A harness starts a thread before __AFL_INIT, and another for each input of its loop.
// flags: -pthread
// stability: rewound
// input: stdin
// stock: fails
#include "../cases/check.h"

#include <pthread.h>
#include <semaphore.h>

__AFL_FUZZ_INIT();

static sem_t asked, answered;
static int value;

static void *serve(void *unused) {
  while (sem_wait(&asked) == 0) value = -value, sem_post(&answered);
  return NULL;
}

static void *ask(void *unused) {
  CHECK(sem_post(&asked) == 0 && sem_wait(&answered) == 0);
  return NULL;
}

int main(void) {
  pthread_t thread;
  CHECK(!sem_init(&asked, 0, 0) && !sem_init(&answered, 0, 0));
  CHECK(pthread_create(&thread, NULL, serve, NULL) == 0);
  __AFL_INIT();
  const unsigned char *input = __AFL_FUZZ_TESTCASE_BUF;
  while (__AFL_LOOP(1000)) {
    int given = value = __AFL_FUZZ_TESTCASE_LEN ? input[0] : 0;
    CHECK(pthread_create(&thread, NULL, ask, NULL) == 0 && pthread_join(thread, NULL) == 0);
    CHECK(value == -given);
    if (given & 1) puts("odd");
  }
  return 0;
}
