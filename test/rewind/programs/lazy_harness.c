// A persistent harness whose first iteration is by far the dearest.
#include <unistd.h>

__AFL_FUZZ_INIT();

int main(void) {
  static volatile int steps, seen;
  __AFL_INIT();
  const unsigned char *data = __AFL_FUZZ_TESTCASE_BUF;
  while (__AFL_LOOP(1000)) {
    unsigned bytes = __AFL_FUZZ_TESTCASE_LEN;
    while (steps < 5000000) steps++;
    if (bytes > 2 && data[2] == 'x') seen = 1;
  }
  return 0;
}
