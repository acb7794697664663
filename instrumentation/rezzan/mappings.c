#include "rezzan/mappings.h"

#include <signal.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/shm.h>

#include "base/syscall.h"
#include "rezzan/heap.h"
#include "rezzan/interpose.h"
#include "rezzan/lock.h"
#include "rezzan/poison.h"
#include "rezzan/token.h"

bool mappings_have_holes;

// When all are taken, the last grows to hold the rest.
static struct range shared[32];

static bool is_shared(uintptr_t address) {
  for (size_t i = 0; i < COUNT_OF(shared); i++)
    if (range_has(shared[i], address)) return true;
  return false;
}

static void add_shared(struct range range) {
  struct range *slot = shared;
  while (slot->end && slot < shared + COUNT_OF(shared) - 1) slot++;
  *slot = slot->end
              ? (struct range){min_size(slot->begin, range.begin), max_size(slot->end, range.end)}
              : range;
}

void mappings_before_removal(struct range range) {
  bool is_held = lock_enter();
  for (size_t i = 0; i < COUNT_OF(shared); i++)
    if (shared[i].end && shared[i].begin >= range.begin && shared[i].end <= range.end)
      shared[i] = (struct range){0, 0};
  poison_forget(range);
  lock_leave(is_held);
}

void mappings_note_new(struct range range, int flags) {
  mappings_before_removal(range);
  if (flags & MAP_FIXED) mappings_have_holes = true;
  if (!(flags & MAP_SHARED)) return;
  bool is_held = lock_enter();
  add_shared(range);
  lock_leave(is_held);
}

// Poison could not be lifted afterwards.
void mappings_before_protection(struct range range, int protection) {
  if (protection & PROT_WRITE) return;
  if (!(protection & PROT_READ)) mappings_have_holes = true;
  heap_note_protection(range.begin);
  poison_lift(range);
  poison_forget(range);
}

// The kernel stores the signal mask there, or says that it cannot.
static bool is_writable(uintptr_t word) {
  if (!memory_probe(word)) return false;
  uint64_t saved = *word_at(word);
  if (raw_syscall(SYS_rt_sigprocmask, SIG_BLOCK, NULL, word, sizeof saved) != 0) return false;
  *word_at(word) = saved;
  return true;
}

bool mappings_is_private_and_writable(uintptr_t word) {
  return !is_shared(word) && (heap_is_plainly_writable(word) || is_writable(word));
}

static struct range pages_at(const void *start, size_t bytes) {
  return (struct range){(uintptr_t)start, (uintptr_t)start + round_up(bytes, PAGE_BYTES)};
}

// A token that moves is no token, so the poison comes off first.
INTERPOSE void *mremap(void *start, size_t bytes, size_t new_bytes, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  void *wanted = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(rest, void *) : NULL;
  va_end(rest);
  poison_lift(pages_at(start, bytes));
  bool was_shared = is_shared((uintptr_t)start);
  void *result = REAL(mremap)(start, bytes, new_bytes, flags, wanted);
  if (result == MAP_FAILED) return result;
  mappings_before_removal(pages_at(start, bytes));
  mappings_note_new(pages_at(result, new_bytes), was_shared ? MAP_SHARED : MAP_PRIVATE);
  return result;
}

INTERPOSE void *shmat(int id, const void *wanted, int flags) {
  void *result = REAL(shmat)(id, wanted, flags);
  struct shmid_ds status = {0};
  if (result != MAP_FAILED && raw_syscall(SYS_shmctl, id, IPC_STAT, &status) == 0)
    mappings_note_new(pages_at(result, status.shm_segsz), MAP_SHARED);
  return result;
}
