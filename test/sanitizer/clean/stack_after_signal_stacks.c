// A handler leaves by a jump from each kind of alternate stack: a block, an array on the thread's
// own stack, one that the kernel disarms, and one that is set without libc.
#define _GNU_SOURCE
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "support/stack.h"

enum { BYTES = 1 << 16, AUTODISARM = (int)(1U << 31) };
static sigjmp_buf top;

static void jump(void) { siglongjmp(top, 1); }
static void handle(int number) { dive(number, jump); }
static void interrupt(void) { raise(SIGUSR1); }

static void try_stack(char *area, int flags, int is_raw) {
  stack_t stack = {.ss_sp = area, .ss_size = BYTES, .ss_flags = flags};
  if (is_raw ? syscall(SYS_sigaltstack, &stack, NULL) : sigaltstack(&stack, NULL)) exit(2);
  if (!sigsetjmp(top, 1)) dive(20, interrupt);
  sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
  memset(keep = area, 0, BYTES);
  stack_is_clean();
}

static void use_own_array(void) {
  char area[BYTES];
  sigaltstack(&(stack_t){.ss_sp = area, .ss_size = BYTES}, NULL);
  dive(20, interrupt);
}

static void write_far_down(void) {
  char area[3 * BYTES];
  memset(keep = area, 0, sizeof area);
}

int main(void) {
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_ONSTACK}, NULL);
  char local[BYTES];
  for (int i = 0; i < 8; i++)
    try_stack(i & 1 ? local : malloc(BYTES), i & 2 ? AUTODISARM : 0, i & 4);
  if (!sigsetjmp(top, 1)) dive(20, use_own_array);
  write_far_down();
  return 0;
}
