// A vforked child can exec, and so can the program itself as its last act.
// mode: fork-ok
#include "check.h"

#include <sys/wait.h>

int main(int argc, char **argv) {
  static volatile int runs;
  CHECK(runs++ == 0);
  int c = first_byte(argv[1]), status;
  if (c == 0xa7) {
    execl("/bin/sh", "sh", "-c", "exit 0", (char *)NULL);
    CHECK(!"exec must not return");
  }
  if (c < 'a') return 0;
  pid_t child = vfork();
  if (child == 0) {
    if (c & 1) execl("/bin/sh", "sh", "-c", "exit 5", (char *)NULL);
    _exit(6);
  }
  CHECK(child > 0 && waitpid(child, &status, 0) == child);
  CHECK(WIFEXITED(status) && WEXITSTATUS(status) == (c & 1 ? 5 : 6));
  return 0;
}
