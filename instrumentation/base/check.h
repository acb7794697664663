// Invariants of the code that lives inside the target.
//
// A broken one is our bug, never the target's. So it must reach the user under its own name, and
// must not end the process in a way that the engine takes for a crash.
#pragma once

#include <stdnoreturn.h>

// The base layer is linked statically into users' programs, so its names stay out of their way.
#define check_failed __afl_rewind_check_failed

// Each runtime defines this.
__attribute__((cold)) noreturn void check_failed(const char *file, int line, const char *invariant);

#define CHECK(condition, invariant) \
  (__builtin_expect(!(condition), 0) ? check_failed(__FILE__, __LINE__, invariant) : (void)0)
