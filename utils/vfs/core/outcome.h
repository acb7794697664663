// How a call ends early.
//
// A helper that finds an error or cannot go on leaves straight to the dispatcher. Nothing needs
// cleaning up on the way, given two rules: a handler checks before it changes anything, and the
// cache links an object only once it is complete.
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stdnoreturn.h>

#include "base/call.h"
#include "base/check.h"
#include "base/syscall.h"
#include "host.h"
#include "reasons.h"

typedef long call_handler(const struct call *call);

enum vfs_phase {
  VFS_SET_UP,    // Until the stock fork. The stock server has done all of this for real.
  VFS_START_UP,  // Until the checkpoint. Every plain fork does this again.
  VFS_RUN,
};

extern enum vfs_phase vfs_phase;
extern bool has_read_input;
extern bool has_reached_kernel;

#define is_past_checkpoint (vfs_phase == VFS_RUN)
extern const struct call *current_call;

// Returns what `handler` returns, or what it left with.
long outcome_of(call_handler *handler, const struct call *call);

// The same from within a handler, which goes on whatever the outcome.
long outcome_of_nested(call_handler *handler, const struct call *call);

noreturn void leave_with(long result);

// The call returns -error.
noreturn void fail(int error);

// The call cannot be answered exactly. The reason is a phrase for users.
__attribute__((format(printf, 2, 3))) noreturn void bail(enum reason_code code, const char *format,
                                                         ...);

noreturn void leave_for_input(void);

// Comes before anything that may differ from one input to the next.
static inline void require_input(void) {
  if (!is_past_checkpoint) leave_for_input();
  has_read_input = true;
}

// Comes before random bytes or a clock reading, which the host may want each run to draw anew.
static inline void require_draw(void) {
  if (!is_past_checkpoint && !host_may_draw()) leave_for_input();
}

#define kernel(...) (has_reached_kernel = true, raw_syscall(__VA_ARGS__))
