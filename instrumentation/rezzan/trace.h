// Stack traces: taking them, and keeping those of allocations.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "rezzan/options.h"

enum { TRACE_MAX_FRAMES = 64, TRACE_ID_BITS = 18 };

// Return addresses, innermost first.
struct trace {
  uint32_t thread;
  uint32_t count;
  uintptr_t frames[TRACE_MAX_FRAMES];
};

// Names a kept trace. 0 names none.
typedef uint32_t trace_id;

// Appends the callers found by following frame pointers from `frame`, up to `limit` in all.
void trace_follow(struct trace *trace, uintptr_t frame, size_t limit);

// Takes the caller's stack from the unwind tables, which is slow but sees through any code.
void trace_unwind(struct trace *trace);

// Removes the runtime's innermost frames: all, or all but the one that the program called.
void trace_drop_runtime(struct trace *trace, bool keeps_entry);

// Keeps the trace that starts at the function of the runtime that the program called.
trace_id trace_keep(void);
static inline trace_id trace_here(void) { return options.malloc_context_size ? trace_keep() : 0; }

// Returns false if there is no such trace.
bool trace_get(trace_id id, struct trace *trace);

bool trace_is_runtime(uintptr_t pc);
