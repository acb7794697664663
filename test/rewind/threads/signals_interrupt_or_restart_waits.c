// A handler on a blocked thread restarts its read or cuts it short, and a sleep tells what is left.
// flags: -pthread
// stability: rewound
#include "../cases/check.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>

static int ends[2], restarts;
static atomic_int stage;
static sem_t is_handled;

static void handle(int number) { sem_post(&is_handled); }

static void *wait_twice(void *unused) {
  char byte;
  struct timespec left;
  ssize_t got = read(ends[0], &byte, 1);
  CHECK(restarts ? got == 1 : got == -1 && errno == EINTR);
  stage = 1;
  CHECK(nanosleep(&(struct timespec){.tv_sec = 100}, &left) == -1 && errno == EINTR);
  CHECK(left.tv_sec >= 90 && left.tv_sec <= 100);
  stage = 2;
  sem_post(&is_handled);
  return NULL;
}

static void interrupt(pthread_t thread) {
  usleep(200);
  if (pthread_kill(thread, SIGUSR1) == 0 && stage < 2) CHECK(sem_wait(&is_handled) == 0);
}

int main(int argc, char **argv) {
  pthread_t thread;
  restarts = first_byte(argv[1]) & 1;
  struct sigaction action = {.sa_handler = handle, .sa_flags = restarts ? SA_RESTART : 0};
  CHECK(sigaction(SIGUSR1, &action, NULL) == 0 && pipe(ends) == 0 && !sem_init(&is_handled, 0, 0));
  CHECK(pthread_create(&thread, NULL, wait_twice, NULL) == 0);
  interrupt(thread);
  if (restarts) CHECK(stage == 0 && write(ends[1], "x", 1) == 1);
  while (stage < 2) interrupt(thread);
  return pthread_join(thread, NULL);
}
