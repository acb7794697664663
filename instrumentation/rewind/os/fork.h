// libc's fork, as the stock server calls it.
//
// It would lose every other thread, and take their stacks for free. So where set-up has left
// threads running, a process that is to make one run skips it, and goes on as if it were the child.
#pragma once

#include <stdbool.h>

void fork_find_next(void);

// While set, it is asked at each fork whether to skip it.
extern bool (*fork_is_skipped)(void);
