// Thread-local variables, memory that a fork wipes, and the work of fork handlers.
// flags: -pthread
#include "check.h"

#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>

static __thread volatile int depth = 3;
static __thread volatile char scratch[3 * 4096];
static volatile char *wiped;
static volatile int forks;

static void count_fork(void) { forks++; }

__attribute__((constructor(200))) static void set_up(void) {
  wiped = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(madvise((void *)wiped, 4096, MADV_WIPEONFORK) == 0);
  CHECK(pthread_atfork(NULL, NULL, count_fork) == 0);
}

int main(int argc, char **argv) {
  static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
  CHECK(pthread_mutex_lock(&lock) == 0 && wiped[0]++ == 0);
  int c = first_byte(argv[1]);
  CHECK(forks == 1 && wiped[0]++ == 1 && depth-- == 3 && scratch[5000] == 0);
  if (c == 0xa7) scratch[5000] = 1;
  CHECK(pthread_mutex_unlock(&lock) == 0 && pthread_kill(pthread_self(), 0) == 0);
  return 0;
}
