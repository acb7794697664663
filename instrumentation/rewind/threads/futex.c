#include "rewind/threads/futex.h"

#include <errno.h>
#include <linux/futex.h>

#include "base/check.h"
#include "rewind/threads/blocking.h"
#include "vfs/host.h"

static bool read_word(const uint32_t *word, uint32_t *value) {
  return !host_copy(value, word, sizeof *value);
}

static bool write_word(uint32_t *word, uint32_t value) {
  return !host_copy(word, &value, sizeof value);
}

static void enqueue(struct thread *thread, struct futex_wait wait) {
  struct thread **link = &threads.futex_queue;
  while (*link) link = &(*link)->futex.next;
  thread->futex = wait;
  *link = thread;
}

static struct thread *dequeue(struct thread **link) {
  struct thread *thread = *link;
  *link = thread->futex.next;
  thread->futex = (struct futex_wait){0};
  return thread;
}

static void wake(struct thread **link) {
  struct thread *thread = dequeue(link);
  thread->futex.is_woken = true;
  thread->blockage.is_parked = false;
}

// The link to the next waiter for `word`, or the queue's last link.
static struct thread **next_waiter(struct thread **link, const uint32_t *word) {
  while (*link && (*link)->futex.word != word) link = &(*link)->futex.next;
  return link;
}

void futex_forget(struct thread *thread) {
  struct thread **link = &threads.futex_queue;
  if (!thread->futex.word) return;
  while (*link && *link != thread) link = &(*link)->futex.next;
  CHECK(*link, "a thread that has a futex word is queued");
  dequeue(link);
}

static long stay_queued(int64_t timeout, int interrupted_error) {
  struct thread *thread = threads.current;
  if (thread->futex.is_woken) {
    thread->futex.is_woken = false;
    return 0;
  }
  long result = block_quietly(timeout, -ETIMEDOUT, -interrupted_error);
  if (result != CALL_BLOCKED) futex_forget(thread);
  return result;
}

long futex_wait(uint32_t *word, uint32_t expected, uint32_t bitset, int64_t timeout) {
  if (!threads.current->wait.is_repeat) {
    uint32_t value;
    if (!read_word(word, &value)) return -EFAULT;
    if (value != expected) return -EAGAIN;
    enqueue(threads.current, (struct futex_wait){.word = word, .bitset = bitset});
  }
  return stay_queued(timeout, timeout == WAIT_FOREVER ? ERESTARTSYS : EINTR);
}

// The kernel wakes one even if it is asked for none.
long futex_wake(uint32_t *word, int count, uint32_t bitset) {
  long woken = 0;
  for (struct thread **link = &threads.futex_queue; *(link = next_waiter(link, word));) {
    if ((*link)->futex.wants_ownership) return -EINVAL;
    if (!((*link)->futex.bitset & bitset)) {
      link = &(*link)->futex.next;
      continue;
    }
    wake(link);
    if (++woken >= count) break;
  }
  return woken;
}

long futex_requeue(uint32_t *from, uint32_t *to, int wake_count, int move_count) {
  long count = 0;
  for (struct thread **link = &threads.futex_queue; *(link = next_waiter(link, from));) {
    if (count - wake_count >= move_count) break;
    if ((*link)->futex.wants_ownership) return -EINVAL;
    if (++count <= wake_count) {
      wake(link);
    } else {
      (*link)->futex.word = to;
      link = &(*link)->futex.next;
    }
  }
  return count;
}

long futex_lock(uint32_t *word, bool may_wait, int64_t timeout) {
  struct thread *thread = threads.current;
  if (thread->wait.is_repeat) return stay_queued(timeout, ERESTARTNOINTR);
  uint32_t value;
  if (!read_word(word, &value)) return -EFAULT;
  int owner = (int)(value & FUTEX_TID_MASK);
  if (owner == thread->id) return -EDEADLK;
  if (!owner) return write_word(word, (value & FUTEX_OWNER_DIED) | thread->id) ? 0 : -EFAULT;
  if (!write_word(word, value | FUTEX_WAITERS)) return -EFAULT;
  if (!thread_find(owner)) return -ESRCH;
  if (!may_wait) return -EAGAIN;
  enqueue(thread, (struct futex_wait){.word = word, .wants_ownership = true});
  return stay_queued(timeout, ERESTARTNOINTR);
}

static bool is_owned_by_current(const uint32_t *word, uint32_t *value) {
  return read_word(word, value) && (int)(*value & FUTEX_TID_MASK) == threads.current->id;
}

static long hand_over(struct thread **link, uint32_t marks) {
  if (!write_word((*link)->futex.word, (*link)->id | FUTEX_WAITERS | marks)) return -EFAULT;
  wake(link);
  return 0;
}

long futex_unlock(uint32_t *word) {
  uint32_t value;
  if (!read_word(word, &value)) return -EFAULT;
  if (!is_owned_by_current(word, &value)) return -EPERM;
  if ((uintptr_t)word % sizeof *word) return -EINVAL;
  struct thread **link = next_waiter(&threads.futex_queue, word);
  if (!*link) return write_word(word, 0) ? 0 : -EFAULT;
  return (*link)->futex.wants_ownership ? hand_over(link, 0) : -EINVAL;
}

static void hand_over_owned_locks(void) {
  for (struct thread **link = &threads.futex_queue; *link;) {
    uint32_t value;
    const struct futex_wait *wait = &(*link)->futex;
    if (!wait->wants_ownership || !is_owned_by_current(wait->word, &value) ||
        hand_over(link, FUTEX_OWNER_DIED))
      link = &(*link)->futex.next;
  }
}

// The lowest bit of a pointer in the robust list marks a lock with priority inheritance.
static uintptr_t untagged(uintptr_t entry) { return entry & ~1UL; }

static void abandon_robust_lock(uintptr_t entry, long offset, bool is_pending) {
  uint32_t *word = (uint32_t *)(untagged(entry) + offset), value = 1;
  bool wakes = entry == untagged(entry);
  if (is_owned_by_current(word, &value)) {
    write_word(word, (value & FUTEX_WAITERS) | FUTEX_OWNER_DIED);
    wakes &= (value & FUTEX_WAITERS) != 0;
  } else {
    // The thread had released the lock, and not yet woken its successor.
    wakes &= is_pending && !(value & FUTEX_TID_MASK);
  }
  if (wakes) futex_wake(word, 1, FUTEX_BITSET_MATCH_ANY);
}

static void abandon_robust_locks(uintptr_t list) {
  struct robust_list_head head;
  if (host_copy(&head, (const void *)list, sizeof head)) return;
  uintptr_t entry = (uintptr_t)head.list.next, pending = (uintptr_t)head.list_op_pending;
  for (int left = ROBUST_LIST_LIMIT; left && untagged(entry) != list; left--) {
    uintptr_t next;
    if (host_copy(&next, (const void *)untagged(entry), sizeof next)) return;
    if (untagged(entry) != untagged(pending)) abandon_robust_lock(entry, head.futex_offset, false);
    entry = next;
  }
  if (pending) abandon_robust_lock(pending, head.futex_offset, true);
}

void futex_release_all(void) {
  const struct thread *thread = threads.current;
  uint32_t *id_word = (uint32_t *)thread->clear_id_address;
  hand_over_owned_locks();
  if (thread->robust_list) abandon_robust_locks(thread->robust_list);
  if (id_word && write_word(id_word, 0)) futex_wake(id_word, 1, FUTEX_BITSET_MATCH_ANY);
}
