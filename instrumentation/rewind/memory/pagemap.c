#include "rewind/memory/pagemap.h"

#include <fcntl.h>

#include "base/syscall.h"
#include "rewind/worker/private_fds.h"

#define PRESENT (1UL << 63)
#define SWAPPED (1UL << 62)
#define FILE_OR_SHARED (1UL << 61)
#define EXCLUSIVE (1UL << 56)

static int fd;

static bool passes(uint64_t entry, enum page_filter filter) {
  if (!(entry & (PRESENT | SWAPPED))) return false;
  if (filter == PAGES_POPULATED) return true;
  return (entry & (SWAPPED | EXCLUSIVE)) && !(entry & FILE_OR_SHARED);
}

bool pagemap_visit(struct range range, enum page_filter filter, bool (*visit)(uintptr_t address)) {
  static uint64_t entries[2048];
  while (!range_is_empty(range)) {
    size_t count = min_size(range_bytes(range) / PAGE_BYTES, COUNT_OF(entries));
    size_t bytes = count * sizeof *entries, offset = range.start / PAGE_BYTES * sizeof *entries;
    if (raw_syscall(SYS_pread64, fd, entries, bytes, offset) != (long)bytes) return false;
    for (size_t i = 0; i < count; i++)
      if (passes(entries[i], filter) && !visit(range.start + i * PAGE_BYTES)) return false;
    range.start += count * PAGE_BYTES;
  }
  return true;
}

static bool was_seen;

static bool note_seen(uintptr_t address) {
  (void)address;
  return was_seen = true;
}

// Some sandboxes offer a page map that says nothing, so try it on a page known to be written.
const char *pagemap_open(void) {
  fd = private_fds_move(raw_syscall(SYS_open, "/proc/self/pagemap", O_RDONLY | O_CLOEXEC));
  uintptr_t page = round_down((uintptr_t)&fd, PAGE_BYTES);
  pagemap_visit((struct range){page, page + PAGE_BYTES}, PAGES_WRITTEN, note_seen);
  return was_seen ? NULL : "/proc/self/pagemap cannot be read";
}
