// What the symbols of a link's inputs say about how they were compiled.
#pragma once

#include "cc/invocation.h"

struct link_inputs {
  // Objects, members of archives and libraries that have coverage and no checks.
  struct string_list unchecked;
  // Some object that ReZZan did not compile calls delete[], and so may read an array's cookie.
  bool reads_cookies;
};

// With `coverage_at_link`, all bitcode is about to get coverage.
struct link_inputs link_inputs_examine(const struct invocation *invocation, bool coverage_at_link);

void link_inputs_warn(const struct link_inputs *inputs);
