// A long jump in a thread that libc starts by itself, and on a stack that assembly has switched to.
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>

#include "support/deep_jump.h"

static sem_t done;

static void on_timer(union sigval unused) {
  jump_from(500);
  sem_post(&done);
}

static void run(void) { jump_from(500); }

void call_on(char *stack_end, void (*function)(void));
__asm__(
    "call_on: push %rbx; mov %rsp, %rbx; mov %rdi, %rsp; call *%rsi; mov %rbx, %rsp; pop %rbx; "
    "ret");

int main(void) {
  // NOLINTNEXTLINE(bugprone-misplaced-pointer-arithmetic-in-alloc)
  call_on((char *)malloc(2 << 20) + (2 << 20), run);
  timer_t timer;
  struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = on_timer};
  if (sem_init(&done, 0, 0) || timer_create(CLOCK_MONOTONIC, &event, &timer)) return 1;
  return timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL) ||
         sem_wait(&done);
}
