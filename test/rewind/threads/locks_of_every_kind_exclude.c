// Plain, checking, recursive, adaptive and priority-inheriting mutexes, read-write locks and once.
// flags: -pthread
// stability: rewound
#include "../cases/check.h"

#include <pthread.h>
#include <sched.h>
#include <time.h>

enum { THREADS = 3, ROUNDS = 4, KINDS = 5 };
static pthread_mutex_t locks[KINDS];
static pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static int counts[KINDS + 1], initializations;

static void add_slowly(int *count) {
  int before = *count;
  sched_yield();
  *count = before + 1;
}

static void initialize(void) { add_slowly(&initializations); }

static void *work(void *unused) {
  CHECK(pthread_once(&once, initialize) == 0 && initializations == 1);
  for (int round = 0; round < ROUNDS; round++) {
    for (int kind = 0; kind < KINDS; kind++) {
      CHECK(pthread_mutex_lock(&locks[kind]) == 0);
      add_slowly(&counts[kind]);
      CHECK(pthread_mutex_unlock(&locks[kind]) == 0);
    }
    CHECK(pthread_rwlock_wrlock(&table) == 0);
    add_slowly(&counts[KINDS]);
    CHECK(pthread_rwlock_unlock(&table) == 0 && pthread_rwlock_rdlock(&table) == 0);
    int seen = counts[KINDS];
    sched_yield();
    CHECK(counts[KINDS] == seen && pthread_rwlock_unlock(&table) == 0);
  }
  return NULL;
}

static void *time_out(void *lock) {
  struct timespec soon;
  clock_gettime(CLOCK_REALTIME, &soon);
  long due = soon.tv_nsec + 200000;
  soon = (struct timespec){soon.tv_sec + due / 1000000000, due % 1000000000};
  CHECK(pthread_mutex_trylock(lock) == EBUSY && pthread_mutex_timedlock(lock, &soon) == ETIMEDOUT);
  return NULL;
}

int main(int argc, char **argv) {
  const int types[KINDS] = {PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_ERRORCHECK, PTHREAD_MUTEX_RECURSIVE,
                            PTHREAD_MUTEX_ADAPTIVE_NP, PTHREAD_MUTEX_NORMAL};
  pthread_t threads[THREADS];
  for (int kind = 0; kind < KINDS; kind++) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, types[kind]);
    if (kind == KINDS - 1) pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
    CHECK(pthread_mutex_init(&locks[kind], &attributes) == 0);
  }
  pthread_mutex_t *held = &locks[first_byte(argv[1]) % KINDS];
  CHECK(pthread_mutex_lock(held) == 0 && pthread_create(threads, NULL, time_out, held) == 0);
  CHECK(pthread_join(threads[0], NULL) == 0 && pthread_mutex_unlock(held) == 0);
  for (int i = 0; i < THREADS; i++) CHECK(pthread_create(&threads[i], NULL, work, NULL) == 0);
  for (int i = 0; i < THREADS; i++) CHECK(pthread_join(threads[i], NULL) == 0);
  for (int kind = 0; kind <= KINDS; kind++) CHECK(counts[kind] == THREADS * ROUNDS);
  return 0;
}
