// stack-use-after-scope: in a function that also calls setjmp.
#include <setjmp.h>

static jmp_buf on_error;
static int *volatile kept;

int main(int argc, char **argv) {
  int bad = argc == 1;  // any argument makes the program correct
  int outer = 0;
  if (setjmp(on_error)) return 1;
  {
    int inner = 0;
    kept = bad ? &inner : &outer;
  }
  return *kept;
}
