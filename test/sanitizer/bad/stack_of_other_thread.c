// stack-buffer-overflow: a thread overruns a variable of its creator.
// flags: -pthread
#include <pthread.h>

static void *poke(void *p) { return *(volatile char *)p = 1, NULL; }
int main(int argc, char **argv) {
  int bad = argc == 1;  // any argument makes the program correct
  char local[9];
  pthread_t thread;
  pthread_create(&thread, NULL, poke, local + 8 + bad);
  pthread_join(thread, NULL);
  return 0;
}
