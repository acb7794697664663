// Asking what the kernel supports changes nothing, before the input or after it.
#include "check.h"

#include <linux/membarrier.h>
#include <sys/syscall.h>

int main(int argc, char **argv) {
  long landlock = syscall(SYS_landlock_create_ruleset, NULL, 0, 1);
  long barriers = syscall(SYS_membarrier, MEMBARRIER_CMD_QUERY, 0, 0);
  first_byte(argv[1]);
  CHECK(syscall(SYS_landlock_create_ruleset, NULL, 0, 1) == landlock);
  CHECK(syscall(SYS_membarrier, MEMBARRIER_CMD_QUERY, 0, 0) == barriers);
  return 0;
}
