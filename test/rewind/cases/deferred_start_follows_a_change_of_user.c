// A program gives up root, and only then starts the fork server. The campaign must run.
// user: root
// input: stdin
// mode: fork-ok
#include "check.h"

#include <grp.h>

int main(void) {
  CHECK(setgroups(0, NULL) == 0 && setgid(65534) == 0 && setuid(65534) == 0);
  __AFL_INIT();
  CHECK(getuid() == 65534);
  if (getchar() > 'm') puts("late letter");
  return 0;
}
