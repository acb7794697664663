// Two threads are pinned to the first and the last processor, and take turns.
// flags: -pthread
// stability: any
#include "../cases/check.h"

#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>

static int first = -1, last;

static void pin(pthread_t thread, int processor) {
  cpu_set_t set;
  CPU_ZERO(&set);
  CPU_SET(processor, &set);
  CHECK(pthread_setaffinity_np(thread, sizeof set, &set) == 0);
}

static void *stay_on(void *processor) {
  pin(pthread_self(), *(int *)processor);
  CHECK(syscall(SYS_ioprio_get, 1, gettid()) >= 0);
  for (int turn = 0; turn < 3; turn++) {
    unsigned told = 0;
    sched_yield();
    CHECK(syscall(SYS_getcpu, &told, NULL, NULL) == 0);
    CHECK(told == *(unsigned *)processor && sched_getcpu() == (int)told);
  }
  return NULL;
}

int main(int argc, char **argv) {
  cpu_set_t allowed;
  pthread_t thread;
  first_byte(argv[1]);
  CHECK(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
  for (int i = 0; i < CPU_SETSIZE; i++) {
    if (CPU_ISSET(i, &allowed) && first < 0) first = i;
    if (CPU_ISSET(i, &allowed)) last = i;
  }
  CHECK(pthread_create(&thread, NULL, stay_on, &last) == 0);
  stay_on(&first);
  CHECK(pthread_join(thread, NULL) == 0);
  return 0;
}
