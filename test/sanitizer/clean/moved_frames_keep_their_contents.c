// Frames away from the stack survive deep recursion, longjmp and signals at any moment.
// options: detect_stack_use_after_return=1
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>

static long *volatile seen;
static volatile int signals;
static jmp_buf top;

static void descend(long depth, int jumps) {
  long mine = depth;
  seen = &mine;
  if (depth) descend(depth - 1, jumps);
  if (jumps) longjmp(top, 1);
  if (*(volatile long *)&mine != depth) abort();
}

static void on_alarm(int number) {
  descend(number, 0);
  signals++;
}

__attribute__((noinline)) static void jump_once(long depth) {
  if (!setjmp(top)) descend(depth, 1);
}

int main(void) {
  long first = -1;
  seen = &first;
  signal(SIGALRM, on_alarm);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
  for (long turn = 0; turn < 300 || signals < 50; turn++) {
    descend(turn % 150, 0);
    jump_once(turn % 90);
  }
  return *(volatile long *)&first != -1;
}
