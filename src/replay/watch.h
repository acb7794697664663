// Running the target as a child, so that none of its processes outlives the run or our parent.
//
// The result's first line is `status N`, as from waitpid, or `timeout`. After a status comes the
// stack of the last fault, if the target was traced. After a timeout come several samples of each
// thread: a line `thread ID CALL`, with CALL as in /proc/ID/syscall, and its stack.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct watch_options {
  const char *program;
  const char *result_path;
  uint64_t timeout_ms;  // 0 is no limit.
  bool traces;
};

// `become_target` is called in the child, and returns an error's number if it fails. Ends the
// command then, and when a signal asks for it; there is no result in either case.
void watch_run(const struct watch_options *options, int (*become_target)(void));
