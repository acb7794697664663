// Memory limits, such as afl-fuzz's -m. The worker maps more than a plain fork does, so the kernel
// may refuse it memory that the fork would get. That is for the fork to answer.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// After a request for `bytes` has failed: whether a plain fork might have had room.
bool limits_are_to_blame(size_t bytes);

long limits_bail(void);
