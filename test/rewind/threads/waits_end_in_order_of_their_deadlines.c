// Every clock agrees that a wait took its time, whether or not it was skipped.
// flags: -pthread
// stability: rewound
#include "../cases/check.h"

#include <pthread.h>
#include <semaphore.h>
#include <sys/time.h>
#include <time.h>

static sem_t woken;

static long microseconds(clockid_t clock) {
  struct timespec now;
  CHECK(clock_gettime(clock, &now) == 0);
  return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void *nap(void *unused) {
  usleep(2000);
  sem_post(&woken);
  return NULL;
}

int main(int argc, char **argv) {
  pthread_t thread;
  struct timeval wall;
  first_byte(argv[1]);
  long start = microseconds(CLOCK_MONOTONIC), end = microseconds(CLOCK_REALTIME) + 3000;
  struct timespec near = {end / 1000000, end % 1000000 * 1000}, far = {near.tv_sec + 60, 0};
  CHECK(sem_init(&woken, 0, 0) == 0 && pthread_create(&thread, NULL, nap, NULL) == 0);
  CHECK(sem_timedwait(&woken, &far) == 0 && microseconds(CLOCK_MONOTONIC) - start >= 2000);
  CHECK(sem_timedwait(&woken, &near) == -1 && errno == ETIMEDOUT);
  CHECK(gettimeofday(&wall, NULL) == 0 && wall.tv_sec * 1000000 + wall.tv_usec >= end);
  CHECK(microseconds(CLOCK_MONOTONIC) - start < 30000000);
  return pthread_join(thread, NULL);
}
