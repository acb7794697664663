// Where a program keeps pointers outside the heap: registers, stacks, thread-local variables,
// globals, and regions that it names.
#pragma once

#include "rezzan/census.h"

// The calling thread's stack from `begin` on, with its registers saved at the start. What lies
// below `dead_end` belongs to an input that is over.
struct own_stack {
  uintptr_t begin, dead_end;
};

// Of a search: to end set-up, to end an input, or any other.
enum purpose { FORGIVE, CHARGE_INPUT, REPORT };

void roots_init(void);

// Takes a census and marks it. Except for a REPORT, every block is old afterwards. Returns false if
// blocks seem lost, but other threads could not be asked. Callers hold the printer.
bool roots_mark(struct census *census, struct own_stack stack, enum purpose purpose);
