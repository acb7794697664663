// __builtin_longjmp never enters libc.
#include <setjmp.h>

#include "support/stack.h"

static void *landing[5];
static void leave(void) { __builtin_longjmp(landing, 1); }
int main(void) {
  if (!__builtin_setjmp(landing)) dive(20, leave);
  return !stack_is_clean();
}
