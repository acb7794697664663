// An uninstrumented library throws through C frames and catches.
// plain: support/leave.cpp

#include "support/stack.h"

void plain_throw(void), plain_catch(void (*body)(void), void (*after)(void));
static int looks;
static void body(void) { dive(20, plain_throw); }
static void after(void) { looks += stack_is_clean(); }
int main(void) {
  plain_catch(body, after);
  return looks != 2;
}
