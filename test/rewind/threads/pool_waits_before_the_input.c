// A pool that is idle at the snapshot takes each run's jobs from the same state.
// flags: -pthread
// stability: rewound
#include "../cases/check.h"

#include <pthread.h>

enum { WORKERS = 4 };
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t posted = PTHREAD_COND_INITIALIZER, finished = PTHREAD_COND_INITIALIZER;
static unsigned char jobs[64];
static int count, taken, done, sum;

static void *work(void *unused) {
  pthread_mutex_lock(&lock);
  for (;;) {
    while (taken == count) pthread_cond_wait(&posted, &lock);
    sum += jobs[taken++];
    if (++done == count) pthread_cond_signal(&finished);
  }
}

int main(int argc, char **argv) {
  pthread_t thread;
  for (int i = 0; i < WORKERS; i++) CHECK(pthread_create(&thread, NULL, work, NULL) == 0);
  int bytes = read_input(argv[1], jobs, sizeof jobs), expected = 0;
  pthread_mutex_lock(&lock);
  CHECK(done == 0 && sum == 0);
  count = bytes;
  pthread_cond_broadcast(&posted);
  while (done < count) pthread_cond_wait(&finished, &lock);
  for (int i = 0; i < bytes; i++) expected += jobs[i];
  CHECK(sum == expected);
  return 0;
}
