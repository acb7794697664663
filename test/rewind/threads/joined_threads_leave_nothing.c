// Joined workers start with fresh TLS, and their writes and locks are undone.
// flags: -pthread
// stability: rewound
#include "../cases/check.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static __thread volatile int jobs_done;
static int total;

static void *work(void *path) {
  CHECK(jobs_done++ == 0);
  total += first_byte(path);
  return strdup("done");
}

int main(int argc, char **argv) {
  CHECK(total == 0 && pthread_mutex_trylock(&lock) == 0);
  int c = first_byte(argv[1]), workers = c % 4;
  for (int i = 0; i < workers; i++) {
    pthread_t thread;
    void *result;
    CHECK(pthread_create(&thread, NULL, work, argv[1]) == 0);
    CHECK(pthread_join(thread, &result) == 0 && strcmp(result, "done") == 0);
  }
  CHECK(total == workers * c);
  if (c < 128) CHECK(pthread_mutex_unlock(&lock) == 0);
  return 0;
}
