// The rows of base/calls.inc, by the number of their system call.
#pragma once

#include <stdbool.h>

#include "base/call.h"
#include "control.h"

struct call_rule {
  long (*handler)(const struct call *call);  // NULL for a file call, or one that bails.
  enum control_call_class class;
  bool needs_run;  // Its result or effect cannot be shared by all runs, so it ends start-up.
  bool is_in_vfs;
  uint8_t traits;  // Of a file call that can be left to the kernel; see calls/kernel_files.h.
  enum reason_code reason;
  const char *phrase;
};

const struct call_rule *call_rule(long number);
