// Errors and leaks that the user does not want to hear of. Callers hold the printer.
#pragma once

#include "rezzan/trace.h"

// Ends the process with a message if a file is missing or malformed.
void suppressions_init(void);

// Whether to keep quiet about a call of libc. The trace starts at the interceptor.
bool suppressions_cover_call(const struct trace *trace);

bool suppressions_cover_leak(trace_id allocated, size_t bytes);

// Lists the rules that have covered a leak since the last call.
void suppressions_print_used(void);
