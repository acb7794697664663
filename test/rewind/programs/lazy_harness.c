// A persistent harness whose first iteration is by far the dearest.
#include <unistd.h>

__AFL_FUZZ_INIT();

int main(void) {
  static volatile int is_ready, seen;
  __AFL_INIT();
  const unsigned char *data = __AFL_FUZZ_TESTCASE_BUF;
  while (__AFL_LOOP(1000)) {
    if (!is_ready) usleep(20000);
    is_ready = 1;
    if (__AFL_FUZZ_TESTCASE_LEN > 2 && data[2] == 'x') seen = 1;
  }
  return 0;
}
