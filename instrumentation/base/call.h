// A system call that the target made, as the gate hands it to a handler.
#pragma once

#include <limits.h>

struct call {
  long number;
  long arg[6];
};

// A handler returns the call's result, a negated errno, or one of these verdicts.

// The call cannot be answered exactly: drop the run and repeat it in a plain fork.
#define CALL_BAIL LONG_MIN
// Only before the snapshot: the call depends on the input or cannot be shared by all runs. Nothing
// has changed; the gate takes the snapshot and makes the call again.
#define CALL_NEEDS_INPUT (LONG_MIN + 1)
