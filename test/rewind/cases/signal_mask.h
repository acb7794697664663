// For the cases that look at the signal mask.
#pragma once

#include "check.h"

#include <signal.h>

static inline int is_blocked(int number) {
  sigset_t now;
  CHECK(sigprocmask(SIG_BLOCK, NULL, &now) == 0);
  return sigismember(&now, number);
}
