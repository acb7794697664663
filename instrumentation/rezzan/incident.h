// The course of one error: whether it is reported, which of the program's hooks hear of it, and
// how the process ends.
#pragma once

#include "rezzan/access.h"
#include "rezzan/trace.h"

struct incident {
  const char *error;  // Such as heap-buffer-overflow.
  uintptr_t address;
  size_t bytes;
  enum access_type type;
  bool is_call;   // Of libc, so that it can be suppressed.
  bool is_fatal;  // Even with halt_on_error=0.
  uintptr_t bp, sp;
  struct trace trace;
  int saved_errno;
};

// Takes the printer, and prints up to "ERROR: ReZZan: ". If the error is not to be reported, it
// does neither and returns false.
bool incident_begin(struct incident *incident);

// Prints the summary, and ends the process unless it may go on.
void incident_end(const struct incident *incident);

// As the options say. The caller holds the printer.
_Noreturn void incident_end_process(void);
