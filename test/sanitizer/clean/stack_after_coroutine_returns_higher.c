// A coroutine resumes the thread's stack above the frames that started it: by its link, and by a
// jump.
#include <ucontext.h>

#include "support/stack.h"

static ucontext_t top, task, unused;
static char area[1 << 16];
static volatile int turn;

static void run(void) {
  if (turn == 2) setcontext(&top);
}

static void start(void) {
  getcontext(&task);
  task.uc_stack = (stack_t){.ss_sp = area, .ss_size = sizeof area};
  task.uc_link = turn == 1 ? &top : NULL;
  makecontext(&task, run, 0);
  swapcontext(&unused, &task);
}

int main(void) {
  getcontext(&top);
  stack_is_clean();
  if (++turn < 3) dive(20, start);
  return 0;
}
