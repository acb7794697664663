// C11 threads return values and run the destructors of their storage; one is left running.
// flags: -pthread
// stability: rewound
#include "../cases/check.h"

#include <stdatomic.h>
#include <threads.h>

static tss_t key;
static atomic_int destroyed;

static void destroy(void *value) {
  destroyed += *(int *)value;
  free(value);
}

static int work(void *argument) {
  int *value = malloc(sizeof *value);
  *value = (int)(long)argument;
  CHECK(!tss_get(key) && tss_set(key, value) == thrd_success);
  thrd_yield();
  return *(int *)tss_get(key);
}

static int linger(void *unused) {
  for (;;) thrd_sleep(&(struct timespec){.tv_sec = 1}, NULL);
}

int main(int argc, char **argv) {
  long c = first_byte(argv[1]);
  thrd_t threads[3];
  CHECK(tss_create(&key, destroy) == thrd_success && thrd_create(threads, linger, NULL) == 0);
  CHECK(thrd_detach(threads[0]) == thrd_success);
  for (int i = 1; i < 3; i++) CHECK(thrd_create(&threads[i], work, (void *)(c + i)) == 0);
  for (int i = 1, result; i < 3; i++) CHECK(thrd_join(threads[i], &result) == 0 && result == c + i);
  CHECK(destroyed == 2 * c + 3);
  return 0;
}
