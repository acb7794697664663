// Turning a compiler's command line into one that builds with ReZZan.
#pragma once

#include <stdnoreturn.h>

#include "cc/invocation.h"
#include "common/settings.h"

struct plan_request {
  enum rezzan_mode mode;
  bool is_cxx;
  bool coverage_at_link;  // The engine's LTO mode: the checks must wait for its coverage pass.
};

struct plan {
  struct string_list arguments;
  uint32_t pass_flags;
};

// Ends the command, with one line that says why, if ReZZan cannot do what is asked.
struct plan plan_make(struct invocation *invocation, const struct plan_request *request);

// Replaces this process with the compiler at `path`, which gets `name` as its argv[0].
noreturn void plan_execute(const struct plan *plan, const char *path, const char *name);
