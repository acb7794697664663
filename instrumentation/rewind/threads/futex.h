// Futexes between the target's threads. Nothing else runs while a handler does, so no access to a
// word needs to be atomic. Shared futexes are told apart by address, like private ones.
#pragma once

#include "rewind/threads/thread.h"

// Each answers the current thread's call. A timeout is relative, and counts on the first try.
long futex_wait(uint32_t *word, uint32_t expected, uint32_t bitset, int64_t timeout);
long futex_lock(uint32_t *word, bool may_wait, int64_t timeout);
long futex_unlock(uint32_t *word);

long futex_wake(uint32_t *word, int count, uint32_t bitset);
long futex_requeue(uint32_t *from, uint32_t *to, int wake_count, int move_count);

// Takes a thread out of the queue, if it is there.
void futex_forget(struct thread *thread);

// What the kernel does for the current thread when it ends: its locks pass on, marked as those of
// a dead owner, and whoever joins it wakes.
void futex_release_all(void);
