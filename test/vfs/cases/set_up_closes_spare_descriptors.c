// A harness that closes every descriptor above 2 before its loop, as servers do, is still rewound.
// stability: any
#include "../../rewind/cases/check.h"

static volatile unsigned iterations;  // Leaks, so that the harness's own loop is not chosen.

int main(int argc, char **argv) {
  closefrom(3);
  while (__AFL_LOOP(20)) {
    for (unsigned i = iterations++ % 7; i; i--) getppid();
    first_byte(argv[1]);
  }
}
