// A loop that yields lets the thread that it waits for run.
// flags: -pthread
// stability: rewound
#include "../cases/check.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

static atomic_int answer;

static void *compute(void *path) { return answer = first_byte(path) + 1, NULL; }

int main(int argc, char **argv) {
  pthread_t thread;
  CHECK(answer == 0 && pthread_create(&thread, NULL, compute, argv[1]) == 0);
  while (!answer) sched_yield();
  return pthread_join(thread, NULL);
}
