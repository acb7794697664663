// A persistent harness that takes its input from shared memory.

#include <stdlib.h>
#include <unistd.h>

__AFL_FUZZ_INIT();

int main(void) {
  const unsigned char *data = __AFL_FUZZ_TESTCASE_BUF;
  while (__AFL_LOOP(1000))
    if (__AFL_FUZZ_TESTCASE_LEN && data[0] == 'A') abort();
}
