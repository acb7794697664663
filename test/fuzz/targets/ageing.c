// Acts on the time since its process was forked, which no rewind can reset: a worker grows old, a
// plain fork does not. With CRASH it aborts when old.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double birth;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void note_birth(void) { birth = now(); }

__attribute__((constructor)) static void watch_forks(void) {
  pthread_atfork(NULL, NULL, note_birth);
}

int main(void) {
  if (getchar() == 'x') puts("x");
  if (now() - birth < 1) return 0;
#ifdef CRASH
  abort();
#endif
  puts("old");
  return 0;
}
