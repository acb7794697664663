// Acts on the processor's cycles since its process was forked, which no rewind can reset: a worker
// grows old, a plain fork does not. With CRASH it aborts when old.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <x86intrin.h>

#define OLD_AGE_CYCLES 3000000000ull  // About a second.

static unsigned long long birth;

static void note_birth(void) { birth = __rdtsc(); }

// A worker is replaced after 1,000 times as long as it took to start, so one that starts in a
// millisecond would never grow old.
__attribute__((constructor)) static void watch_forks(void) {
  for (unsigned long long start = __rdtsc(); __rdtsc() - start < OLD_AGE_CYCLES / 50;) continue;
  pthread_atfork(NULL, NULL, note_birth);
}

int main(void) {
  if (getchar() == 'x') puts("x");
  if (__rdtsc() - birth < OLD_AGE_CYCLES) return 0;
#ifdef CRASH
  abort();
#endif
  puts("old");
  return 0;
}
