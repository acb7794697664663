// A longjmp may go back into a block that has ended, and its variables are then usable again.
#include <setjmp.h>

static jmp_buf back;
static volatile int turns;
__attribute__((noinline)) void use(volatile char *text) { text[0] = text[99] = 1; }

int main(void) {
  {
    char text[100];
    setjmp(back);
    use(text);
  }
  if (++turns < 3) longjmp(back, 1);
}
