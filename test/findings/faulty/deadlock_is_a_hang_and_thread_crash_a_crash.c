// Findings in a second thread are findings.
// options: -t 200
// flags: -pthread
// feed: CDa
// crashes: C
// hangs: D
#include <pthread.h>
#include "case.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char first;

static void *work(void *unused) {
  if (first == 'C') abort();
  if (first == 'D') pthread_mutex_lock(&lock);
  return NULL;
}

int main(int argc, char **argv) {
  pthread_t thread;
  first = letter(argv[1]);
  pthread_mutex_lock(&lock);
  pthread_create(&thread, NULL, work, NULL);
  return pthread_join(thread, NULL);
}
