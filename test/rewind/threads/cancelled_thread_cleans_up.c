// Cancellation ends a blocked read and runs the handlers; a dead owner's robust lock is recovered.
// flags: -pthread
// stability: rewound
#include "../cases/check.h"

#include <pthread.h>
#include <semaphore.h>

static pthread_mutex_t robust;
static sem_t ready;
static int ends[2], cleaned;

static void clean(void *unused) { cleaned++; }

static void *block(void *unused) {
  char byte;
  pthread_mutex_lock(&robust);
  pthread_cleanup_push(clean, NULL);
  sem_post(&ready);
  read(ends[0], &byte, 1);
  pthread_cleanup_pop(0);
  return NULL;
}

int main(int argc, char **argv) {
  pthread_mutexattr_t kind;
  pthread_t thread;
  void *result;
  pthread_mutexattr_init(&kind), pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
  CHECK(pthread_mutex_init(&robust, &kind) == 0 && sem_init(&ready, 0, 0) == 0 && pipe(ends) == 0);
  first_byte(argv[1]);
  CHECK(pthread_create(&thread, NULL, block, NULL) == 0 && sem_wait(&ready) == 0);
  CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
  CHECK(result == PTHREAD_CANCELED && cleaned == 1 && pthread_mutex_lock(&robust) == EOWNERDEAD);
  return 0;
}
