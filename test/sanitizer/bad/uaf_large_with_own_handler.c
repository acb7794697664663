// heap-use-after-free: the program's handler for faults does not hide the use of a large block.
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>
static void leave(int number) { _exit(number); }
int main(int argc, char **argv) {
  signal(SIGSEGV, leave);
  volatile char *volatile block = malloc(2000000);
  if (argc == 1) free((char *)block);
  return block[1500000] & 0;
}
