// The first byte chooses a finding that needs threads. The fixed schedule meets only the last
// four.
#include "../cases/check.h"

#include <pthread.h>

static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER, second = PTHREAD_MUTEX_INITIALIZER;
static volatile int is_configured, balance = 1;

static void *use_configuration(void *unused) {
  CHECK(is_configured);
  return NULL;
}

// No system call lies between the test and the change.
static void *withdraw(void *unused) {
  if (balance > 0) {
    for (volatile int i = 0; i < 5; i++) continue;
    balance--;
  }
  return NULL;
}

static void *lock_both(void *outer) {
  pthread_mutex_t *inner = outer == &first ? &second : &first;
  pthread_mutex_lock(outer);
  for (volatile int i = 0; i < 5; i++) continue;
  pthread_mutex_lock(inner);
  pthread_mutex_unlock(inner);
  pthread_mutex_unlock(outer);
  return NULL;
}

static void *overflow(void *unused) {
  volatile char buffer[8];
  buffer[balance + 7] = 1;
  return NULL;
}

static void *sleep_for_ever(void *unused) { return pause(), NULL; }
static void *nothing(void *unused) { return NULL; }

static void run_pair(void *(*work)(void *)) {
  pthread_t threads[2];
  CHECK(pthread_create(&threads[0], NULL, work, &first) == 0);
  CHECK(pthread_create(&threads[1], NULL, work, &second) == 0);
  is_configured = 1;
  for (int i = 0; i < 2; i++) CHECK(pthread_join(threads[i], NULL) == 0);
}

static void start_many(int count) {
  pthread_attr_t small;
  pthread_t thread;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 1 << 16);
  while (count--) CHECK(pthread_create(&thread, &small, sleep_for_ever, NULL) == 0);
}

int main(int argc, char **argv) {
  switch (first_byte(argv[1])) {
    case 'o': run_pair(use_configuration); break;
    case 'w':
      run_pair(withdraw);
      CHECK(balance == 0);
      break;
    case 'l': run_pair(lock_both); break;
    case 'c': run_pair(nothing); abort();
    case 's': run_pair(overflow); break;
    case 'p': run_pair(sleep_for_ever); break;
    case 'm': start_many(1100); break;
    default: run_pair(nothing);
  }
  return 0;
}
