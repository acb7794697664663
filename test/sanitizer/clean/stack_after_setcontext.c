// setcontext is used like longjmp.
#include <ucontext.h>

#include "support/stack.h"

static ucontext_t landing;
static volatile int has_left;
static void leave(void) {
  has_left = 1;
  setcontext(&landing);
}
int main(void) {
  getcontext(&landing);
  if (!has_left) dive(20, leave);
  return !stack_is_clean();
}
