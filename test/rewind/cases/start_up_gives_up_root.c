// A program gives up root before it looks at its input. Every run starts the same way.
// user: root
// mode: vfs-only
// input: stdin
#include "check.h"

#include <grp.h>

int main(void) {
  CHECK(setgroups(0, NULL) == 0 && setgid(65534) == 0 && setuid(65534) == 0);
  if (getchar() > 'm') puts("late letter");
  CHECK(setuid(0) == -1 && errno == EPERM);
  return 0;
}
