#include "rezzan/memory.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "base/bytes.h"
#include "base/syscall.h"
#include "rezzan/thread.h"

static struct range known[32];
static _Atomic size_t known_count;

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

static bool is_in_live_frames(uintptr_t address) {
  uintptr_t here = (uintptr_t)__builtin_frame_address(0);
  return range_has(thread.stack, here) &&
         range_has((struct range){here, thread.stack.end}, address);
}

bool memory_probe(uintptr_t address) {
  if (is_in_live_frames(address)) return true;
  // The kernel copies the signal set before it rejects the request.
  uintptr_t page = round_down(address, PAGE_BYTES);
  return page && raw_syscall(SYS_rt_sigprocmask, -1, page, NULL, sizeof(uint64_t)) != -EFAULT;
}

uintptr_t memory_readable_end(uintptr_t address) {
  if (is_in_live_frames(address)) return thread.stack.end;
  for (size_t i = 0; i < known_count; i++)
    if (range_has(known[i], address)) return known[i].end;
  return memory_probe(address) ? round_up(address + 1, PAGE_BYTES) : 0;
}
