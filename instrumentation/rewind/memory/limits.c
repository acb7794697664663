#include "rewind/memory/limits.h"

#include <fcntl.h>
#include <sys/resource.h>

#include "base/syscall.h"
#include "base/text.h"
#include "rewind/memory/heap.h"
#include "rewind/memory/regions.h"
#include "rewind/os/os.h"
#include "rewind/os/zone.h"
#include "rewind/run/run.h"

// More than the stubs and a stack grown by earlier runs are likely to take.
#define UNCOUNTED_BYTES (9UL << 20)

static uintptr_t fence_end;  // The stack is inaccessible below this.

static rlim_t soft_limit(int resource) {
  struct rlimit limit = {0};
  raw_syscall(SYS_getrlimit, resource, &limit);
  return limit.rlim_cur;
}

// At most what a plain fork would have mapped at this point.
static size_t target_bytes(void) {
  char text[32] = "";
  long fd = raw_syscall(SYS_open, "/proc/self/statm", O_RDONLY | O_CLOEXEC);
  os_read((int)fd, text, sizeof text - 1);
  raw_syscall(SYS_close, fd);
  const char *pages = text;
  size_t all = text_parse(&pages, 10) * PAGE_BYTES;
  size_t ours = zone_mapped_bytes() + range_bytes(heap_spare()) + UNCOUNTED_BYTES;
  return all > ours ? all - ours : 0;
}

bool limits_bound_memory(void) {
  return soft_limit(RLIMIT_AS) != RLIM_INFINITY || soft_limit(RLIMIT_DATA) != RLIM_INFINITY;
}

bool limits_are_to_blame(size_t bytes) {
  rlim_t space = soft_limit(RLIMIT_AS), data = soft_limit(RLIMIT_DATA);
  if (bytes > space || bytes > data) return false;
  return data != RLIM_INFINITY || (space != RLIM_INFINITY && target_bytes() + bytes <= space);
}

long limits_bail(void) { return run_bail(WHY_MEMORY_LIMIT, "comes close to its memory limit"); }

static bool move_fence(uintptr_t end) {
  uintptr_t start = regions_stack_beyond(0).start, old_end = fence_end;
  fence_end = end;
  return range_protect((struct range){start, old_end}, PROT_READ | PROT_WRITE) &&
         range_protect((struct range){start, end}, PROT_NONE);
}

bool limits_apply_to_stack(size_t bytes, uintptr_t stack_pointer) {
  struct range excess = regions_stack_beyond(bytes);
  return !range_has(excess, stack_pointer) && move_fence(excess.end);
}

bool limits_rewind_stack(size_t bytes) {
  return move_fence(0) && range_is_empty(regions_stack_beyond(bytes));
}
