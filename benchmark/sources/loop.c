// The best that a hand-written harness does: a long persistent loop on shared memory, no output.

#include <unistd.h>

#include "process.h"

__AFL_FUZZ_INIT();

int main(void) {
  __AFL_INIT();
  const unsigned char *data = __AFL_FUZZ_TESTCASE_BUF;
  while (__AFL_LOOP(100000)) process(data, __AFL_FUZZ_TESTCASE_LEN);
  return 0;
}
