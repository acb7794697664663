// stack-use-after-return: a function returns its own array.
// flags: -fsanitize-address-use-after-return=always
#include <stdio.h>

static char *volatile result;
static __attribute__((noinline)) void format(int number, int bad) {
  static char lasting[16];
  char local[16];
  result = bad ? local : lasting;
  snprintf(result, 16, "%d", number);
}
int main(int argc, char **argv) {
  int bad = argc == 1;  // any argument makes the program correct
  format(42, bad);
  volatile char first = result[0];
  return 0;
}
