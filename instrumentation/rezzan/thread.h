// What the runtime knows about the calling thread.
#pragma once

#include "rezzan/memory.h"
#include "rezzan/trace.h"

struct thread {
  struct range stack;         // Empty until the thread is known.
  struct range coroutine;     // The stack that was last switched to. Possibly left since.
  struct range signal_stack;  // As last set, and kept when it is disabled: a handler may do that.
  uintptr_t suspended;        // Where a jump last left `stack`.
  const void *link;           // The context that follows the newest coroutine.
  uint32_t number;            // The n in a report's "Tn".
  uint32_t lock_depth;
  uint32_t leaks_disabled;  // While this is not 0, new blocks are never leaks.
  bool is_known;
  bool is_unwinding;
};

extern __thread struct thread thread
    __attribute__((tls_model("initial-exec"), visibility("hidden")));

// For the main thread.
void thread_init(void);

// Brings `thread` up to date: libc starts threads of its own, and the main stack grows past its
// first limit once that is raised. May make system calls.
void thread_refresh(void);

// The stack of the call that started thread `number`.
trace_id thread_origin(uint32_t number);

// The known stack that holds `address`, or an empty range.
static inline struct range thread_stack_of(uintptr_t address) {
  if (range_has(thread.coroutine, address)) return thread.coroutine;
  if (range_has(thread.stack, address)) return thread.stack;
  return range_has(thread.signal_stack, address) ? thread.signal_stack : (struct range){0, 0};
}
