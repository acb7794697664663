// A child's new thread gets the stack of a thread that only its parent has.
// flags: -pthread
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/stack.h"

static _Atomic int is_parked;
static void park(void) {
  for (is_parked = 1;;) pause();
}
static void *first(void *unused) { return dive(20, park), NULL; }
static void *second(void *unused) { _exit(!stack_is_clean()); }
int main(void) {
  pthread_t thread;
  int status;
  pthread_create(&thread, NULL, first, NULL);
  while (!is_parked) sched_yield();
  pid_t child = fork();
  if (child == 0) return pthread_create(&thread, NULL, second, NULL) || pthread_join(thread, NULL);
  return waitpid(child, &status, 0) != child || status;
}
