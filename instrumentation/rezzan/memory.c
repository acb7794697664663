#include "rezzan/memory.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "base/bytes.h"
#include "base/syscall.h"
#include "rezzan/lock.h"
#include "rezzan/thread.h"

bool memory_is_sandboxed;

static struct range known[32];
static _Atomic size_t known_count;

// Parts of that memory, or of a stack, which the program may have made unreadable. The last one
// grows to hold all that came after it.
static struct range doubted[16];
static _Atomic size_t doubted_count;

uintptr_t memory_map(size_t bytes) {
  long address =
      raw_syscall(SYS_mmap, 0, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return syscall_failed(address) ? 0 : address;
}

void memory_unmap(uintptr_t address, size_t bytes) { raw_syscall(SYS_munmap, address, bytes); }

void memory_remember(struct range range) {
  if (known_count == COUNT_OF(known)) return;
  known[known_count] = range;
  known_count++;
}

static bool overlap(struct range a, struct range b) { return a.begin < b.end && b.begin < a.end; }

void memory_doubt(struct range range) {
  bool matters = overlap(range, thread.stack);
  for (size_t i = 0; i < known_count; i++) matters |= overlap(range, known[i]);
  if (!matters) return;
  bool is_held = lock_enter();
  size_t slot = 0;
  while (slot < doubted_count && slot < COUNT_OF(doubted) - 1 && !overlap(range, doubted[slot]))
    slot++;
  if (slot < doubted_count)
    range = (struct range){min_size(range.begin, doubted[slot].begin),
                           max_size(range.end, doubted[slot].end)};
  doubted[slot] = range;
  doubted_count = max_size(doubted_count, slot + 1);
  lock_leave(is_held);
}

// `end`, or the first doubted address from `address` on if that comes before it.
static uintptr_t trusted_end(uintptr_t address, uintptr_t end) {
  for (size_t i = 0; i < doubted_count; i++)
    if (doubted[i].end > address) end = min_size(end, max_size(doubted[i].begin, address));
  return end;
}

static bool is_in_live_frames(uintptr_t address) {
  uintptr_t here = (uintptr_t)__builtin_frame_address(0);
  return range_has(thread.stack, here) &&
         range_has((struct range){here, thread.stack.end}, address);
}

bool memory_probe(uintptr_t address) {
  if (is_in_live_frames(address) && trusted_end(address, UINTPTR_MAX) > address) return true;
  // The kernel copies the signal set before it rejects the request.
  uintptr_t page = round_down(address, PAGE_BYTES);
  return page && raw_syscall(SYS_rt_sigprocmask, -1, page, NULL, sizeof(uint64_t)) != -EFAULT;
}

static uintptr_t known_end(uintptr_t address) {
  if (is_in_live_frames(address)) return thread.stack.end;
  for (size_t i = 0; i < known_count; i++)
    if (range_has(known[i], address)) return known[i].end;
  return 0;
}

uintptr_t memory_trusted_end(uintptr_t address) { return trusted_end(address, known_end(address)); }

uintptr_t memory_readable_end(uintptr_t address) {
  uintptr_t end = memory_trusted_end(address);
  if (end > address) return end;
  return memory_probe(address) ? round_up(address + 1, PAGE_BYTES) : 0;
}
