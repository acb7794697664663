// A robust lock tells its next owner, who may already be waiting, that the last one has died.
// flags: -pthread
// stability: rewound
#include "../cases/check.h"

#include <pthread.h>
#include <semaphore.h>

static pthread_mutex_t lock;
static sem_t is_held;

static void *die_holding(void *lingers) {
  CHECK(pthread_mutex_lock(&lock) == 0 && sem_post(&is_held) == 0);
  if (lingers) usleep(500);
  return NULL;
}

int main(int argc, char **argv) {
  long c = first_byte(argv[1]);
  pthread_mutexattr_t kind;
  pthread_t thread;
  pthread_mutexattr_init(&kind);
  pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
  if (c & 1) pthread_mutexattr_setprotocol(&kind, PTHREAD_PRIO_INHERIT);
  CHECK(pthread_mutex_init(&lock, &kind) == 0 && sem_init(&is_held, 0, 0) == 0);
  CHECK(pthread_create(&thread, NULL, die_holding, (void *)(c & 2)) == 0 &&
        sem_wait(&is_held) == 0);
  CHECK(pthread_mutex_lock(&lock) == EOWNERDEAD);
  if (c & 4) CHECK(pthread_mutex_consistent(&lock) == 0);
  CHECK(pthread_mutex_unlock(&lock) == 0);
  CHECK(pthread_mutex_lock(&lock) == (c & 4 ? 0 : ENOTRECOVERABLE));
  return pthread_join(thread, NULL);
}
