// stack-use-after-return: a thread has ended, and its variable is still used.
// options: detect_stack_use_after_return=1
#include <pthread.h>

static int lasting;
static int *volatile kept;

static void *work(void *bad) {
  int local = 0;
  kept = bad ? &local : &lasting;
  return NULL;
}

int main(int argc, char **argv) {
  int bad = argc == 1;  // any argument makes the program correct
  pthread_t thread;
  pthread_create(&thread, NULL, work, bad ? &thread : NULL);
  pthread_join(thread, NULL);
  return *kept;
}
