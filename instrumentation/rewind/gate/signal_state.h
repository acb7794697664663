// What signals.c and delivery.c share.
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

#include "rewind/os/os.h"

enum { LAST_SIGNAL = 64 };

#define NEVER_BLOCKED (SIGNAL_BIT(SIGSYS) | SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS))
// Caught even without a handler of the target's, so that a crash does not cost the worker.
#define ALWAYS_CAUGHT                                                              \
  (NEVER_BLOCKED | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE) | SIGNAL_BIT(SIGTRAP) | \
   SIGNAL_BIT(SIGABRT))

#define SA_RESTORER 0x04000000UL

// As rt_sigaction takes it.
struct action {
  void *handler;
  uint64_t flags;
  void *restorer;
  uint64_t mask;
};

// As the target sees it.
struct signal_state {
  struct action actions[LAST_SIGNAL + 1];
  uint64_t mask;
  stack_t alternate_stack;
};

extern struct signal_state signal_state;

static inline bool action_has_handler(const struct action *action) {
  return action->handler != (void *)SIG_DFL && action->handler != (void *)SIG_IGN;
}

void signals_set_action(int number, struct action action);
