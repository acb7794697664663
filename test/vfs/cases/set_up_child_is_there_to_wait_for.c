// A helper that the harness started before its loop can be waited for by each fresh process.
// stability: any
// mode: fork-ok
#include "../../rewind/cases/check.h"

#include <sys/wait.h>

static volatile unsigned iterations;  // Leaks, so that the harness's own loop is not chosen.

int main(int argc, char **argv) {
  pid_t helper = fork();
  if (!helper) _exit(0);
  while (__AFL_LOOP(20)) {
    for (unsigned i = iterations++ % 7; i; i--) getppid();
    if (first_byte(argv[1]) % 4 != 2 || !helper) continue;
    CHECK(waitpid(helper, NULL, 0) == helper);
    helper = 0;
  }
}
