// What the gate does with each system call that is not about files.
#pragma once

#include <stdbool.h>

#include "base/call.h"
#include "control.h"

struct call_rule {
  long (*handler)(const struct call *call);  // NULL for a file call, or one that bails.
  enum control_call_class class;
  bool needs_run;  // Its result or effect cannot be shared by all runs, so it ends start-up.
  const char *bail_reason;
};

const struct call_rule *call_rule(long number);
