// The child of vfork exits from deep inside its parent's stack.
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/stack.h"

static void leave(void) { _exit(0); }
int main(void) {
  int status;
  pid_t child = vfork();
  if (child == 0) dive(20, leave);  // NOLINT(clang-analyzer-unix.Vfork): under test
  return waitpid(child, &status, 0) != child || status || !stack_is_clean();
}
