// Neither the target nor a program that it starts sees a trace of the runtime in its environment.
// mode: fork-ok
#include "check.h"

#include <sys/wait.h>

int main(int argc, char **argv) {
  CHECK(!getenv("LD_PRELOAD") && !getenv("__REWIND_CONTROL"));
  if (first_byte(argv[1]) != 0xa7) return 0;
  int status = system("! grep -q librewind /proc/self/maps");  // NOLINT(cert-env33-c): under test
  CHECK(WIFEXITED(status) && WEXITSTATUS(status) == 0);
  return 0;
}
