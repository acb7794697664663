// The one lock of the runtime. It guards the heap, recorded traces and the list of modules, is held
// across fork, and costs nothing until the program starts a thread.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <sys/single_threaded.h>

void lock_init(void);
void lock_acquire(void);
void lock_release(void);

// Returns what to pass to lock_leave.
static inline bool lock_enter(void) {
  if (__libc_single_threaded) return false;
  lock_acquire();
  return true;
}

static inline void lock_leave(bool is_held) {
  if (is_held) lock_release();
}
