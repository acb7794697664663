#include "rezzan/lock.h"

#include <emmintrin.h>
#include <linux/futex.h>
#include <pthread.h>

#include "base/syscall.h"
#include "rezzan/thread.h"

enum { FREE, HELD, CONTENDED };
enum { SPINS = 100 };

static _Atomic int state;

// A thread may enter again: a fault inside the allocator leads to a report, which allocates.
void lock_acquire(void) {
  if (thread.lock_depth++) return;
  for (int i = 0; i < SPINS; i++) {
    int expected = FREE;
    if (state == FREE && atomic_compare_exchange_weak(&state, &expected, HELD)) return;
    _mm_pause();
  }
  while (atomic_exchange(&state, CONTENDED) != FREE)
    raw_syscall(SYS_futex, &state, FUTEX_WAIT_PRIVATE, CONTENDED, NULL);
}

void lock_release(void) {
  if (--thread.lock_depth) return;
  if (atomic_exchange(&state, FREE) == CONTENDED)
    raw_syscall(SYS_futex, &state, FUTEX_WAKE_PRIVATE, 1);
}

static void before_fork(void) { (void)lock_enter(); }
static void after_fork(void) { lock_leave(thread.lock_depth); }

// Registered before any other, so these run closest to the fork.
void lock_init(void) { pthread_atfork(before_fork, after_fork, after_fork); }
