// A cleanup handler runs on the stack of a cancelled thread.
// flags: -pthread
#include <pthread.h>

#include "support/stack.h"

static int looks;
static void leave(void) {
  pthread_cancel(pthread_self());
  pthread_testcancel();
}
static void cleanup(void *unused) { looks += stack_is_clean(); }
static void *work(void *unused) {
  pthread_cleanup_push(cleanup, NULL);
  dive(20, leave);
  pthread_cleanup_pop(0);
  return NULL;
}
int main(void) {
  pthread_t thread;
  return pthread_create(&thread, NULL, work, NULL) || pthread_join(thread, NULL) || looks != 1;
}
