// A timer on the main thread's processor time stands still while only another thread works.
// flags: -pthread
// mode: fork-ok
// stability: any
#include "check.h"

#include <pthread.h>
#include <signal.h>
#include <time.h>

enum { TIMER_NS = 20000000 };

static void *work(void *unused) {
  struct timespec used = {0};
  while (used.tv_nsec < 3 * TIMER_NS) CHECK(clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used) == 0);
  return NULL;
}

int main(int argc, char **argv) {
  if (first_byte(argv[1]) != 'h') return 0;
  timer_t timer;
  pthread_t thread;
  CHECK(timer_create(CLOCK_THREAD_CPUTIME_ID, NULL, &timer) == 0);
  CHECK(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = TIMER_NS}, NULL) == 0);
  CHECK(pthread_create(&thread, NULL, work, NULL) == 0 && pthread_join(thread, NULL) == 0);
  return 0;
}
