// libnuma's constructor tries a policy and takes it back. One that a run sets ends with the run.
#include "check.h"

#include <linux/mempolicy.h>
#include <sys/syscall.h>

static int first_mode;

// A kernel without NUMA, or a container, refuses both calls.
static int mode(void) {
  int found = -1;
  syscall(SYS_get_mempolicy, &found, NULL, 0, NULL, 0);
  return found;
}

static void choose(int wanted) {
  CHECK(syscall(SYS_set_mempolicy, wanted, NULL, 0) != 0 || mode() == wanted);
}

int main(int argc, char **argv) {
  choose(MPOL_LOCAL);
  choose(MPOL_DEFAULT);
  first_mode = mode();
  __AFL_INIT();
  int first = first_byte(argv[1]);
  CHECK(mode() == first_mode);
  if (first % 2) choose(MPOL_LOCAL);
  return 0;
}
