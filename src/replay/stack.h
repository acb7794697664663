// The stack of a thread in another process.
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

// Prints frames as a sanitizer does without its symbolizer; none if the thread cannot be traced.
// `is_stopped` says that we trace it already, and that it is in a stop.
void stack_print(FILE *stream, pid_t thread, bool is_stopped);
