// What the runtime knows about the calling thread.
#pragma once

#include "rezzan/memory.h"

struct thread {
  struct range stack;      // Empty if the thread did not start through pthread_create.
  struct range coroutine;  // The stack that swapcontext last switched to. Possibly left since.
  uint32_t number;         // The n in a report's "Tn".
  uint32_t lock_depth;
};

extern __thread struct thread thread
    __attribute__((tls_model("initial-exec"), visibility("hidden")));

// For the main thread.
void thread_init(void);

// The known stack that holds `address`, or an empty range.
static inline struct range thread_stack_of(uintptr_t address) {
  if (range_has(thread.coroutine, address)) return thread.coroutine;
  return range_has(thread.stack, address) ? thread.stack : (struct range){0, 0};
}
