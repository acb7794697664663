// Both setjmp and longjmp are in an uninstrumented library.
// plain: support/leave.cpp

#include "support/stack.h"

void plain_jump(void), plain_land(void (*body)(void));
static void body(void) { dive(20, plain_jump); }
int main(void) {
  plain_land(body);
  return !stack_is_clean();
}
