// Destructors use the stack of frames that an exception has already left.
// flags: -static-libstdc++ -static-libgcc

#include "support/stack.h"

static int looks;
struct Cleanup {
  char name[5];
  Cleanup() { keep = name; }
  ~Cleanup() { looks += stack_is_clean(); }
};
__attribute__((noinline)) static void pass_on() {
  Cleanup cleanup;
  try {
    dive(10, [] { throw 1; });
  } catch (long) {
    looks = -9;
  }
}
int main() {
  try {
    dive(5, pass_on);
  } catch (int) {
    looks += stack_is_clean();
  }
  return looks != 2;
}
