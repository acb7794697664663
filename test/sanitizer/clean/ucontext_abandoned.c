// Coroutines are dropped half way. Their stack serves the next one, and then as data.
#include <ucontext.h>

#include "support/stack.h"

static ucontext_t outer, inner;
static char memory[1 << 17];
static void yield(void) { swapcontext(&inner, &outer); }
static void body(void) {
  stack_is_clean();
  dive(3, yield);
  dive(20, yield);
}
int main(void) {
  for (int round = 0; round < 2; round++) {
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = memory, .ss_size = sizeof memory};
    makecontext(&inner, body, 0);
    swapcontext(&outer, &inner);
    swapcontext(&outer, &inner);
  }
  for (size_t i = 0; i < sizeof memory; i++) ((volatile char *)memory)[i] = 1;
  return 0;
}
