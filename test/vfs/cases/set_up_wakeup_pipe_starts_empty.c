// Bytes that one run writes to a pipe made before the loop are not there in the next run.
// stability: any
#include "../../rewind/cases/check.h"

static volatile unsigned iterations;  // Leaks, so that the harness's own loop is not chosen.

int main(int argc, char **argv) {
  int ends[2];
  CHECK(pipe(ends) == 0);
  while (__AFL_LOOP(20)) {
    for (unsigned i = iterations++ % 7; i; i--) getppid();
    char note[2048] = "";
    read_input(argv[1], note, sizeof note);
    CHECK(write(ends[1], note, sizeof note) == sizeof note);  // 20 of these fit.
  }
}
