// A child of clone runs beside its parent on a block, and is killed. The block is then a buffer.
#define _GNU_SOURCE
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/stack.h"

enum { BYTES = 1 << 16 };

static void die(void) { kill(getpid(), SIGKILL); }

static int run(void *unused) {
  dive(20, die);
  return 0;
}

int main(void) {
  char *area = malloc(BYTES);
  for (int i = 0; i < 2; i++) {
    if (waitpid(clone(run, area + BYTES, CLONE_VM | SIGCHLD, NULL), NULL, 0) < 0) return 1;
    if (i) memset(area, 1, BYTES);
    for (int j = 0; j < BYTES; j++) ((volatile char *)area)[j] = 1;
  }
  return 0;
}
