// Scenarios about habits of the kernel that the random calls do not reach.

#include "scenario.h"

#include <stdint.h>

// The kernel raises SIGXFSZ, also for a size that the file system would refuse.
SCENARIO(the_file_size_limit_comes_before_the_file_systems) {
  start();
  vfs_set_file_size_limit(sizeof input);
  CHECK(VIRTUAL(creat, "copy", 0600) == 3 && VIRTUAL(ftruncate, 3, sizeof input) == 0);
  CHECK(bailed(VIRTUAL(ftruncate, 3, INT64_MAX), "RLIMIT_FSIZE"));
  CHECK(bailed(VIRTUAL(truncate, "copy", INT64_MAX), "RLIMIT_FSIZE"));
}
