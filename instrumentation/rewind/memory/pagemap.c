#include "rewind/memory/pagemap.h"

#include <fcntl.h>
#include <sys/ioctl.h>

#include "base/syscall.h"
#include "rewind/os/private_fds.h"

#define PRESENT (1UL << 63)
#define SWAPPED (1UL << 62)
#define FILE_OR_SHARED (1UL << 61)
#define GUARD (1UL << 58)  // Such a page also counts as swapped out.
#define EXCLUSIVE (1UL << 56)

enum { ENTRIES_PER_READ = 2048 };

// The PAGEMAP_SCAN request of Linux 6.7, which the headers of Debian 12 predate.
struct scan_request {
  uint64_t size, flags, start, end, walk_end, vec, vec_len, max_pages;
  uint64_t category_inverted, category_mask, category_anyof_mask, return_mask;
};
struct scan_result {
  struct range range;
  uint64_t categories;
};
#define SCAN _IOWR('f', 16, struct scan_request)
enum { SCAN_PRESENT = 1 << 3, SCAN_SWAPPED = 1 << 4 };

static int fd;
static bool can_scan;

static bool passes(uint64_t entry, enum page_filter filter) {
  if (!(entry & (PRESENT | SWAPPED)) || entry & GUARD) return false;
  if (filter == PAGES_POPULATED) return true;
  return (entry & (SWAPPED | EXCLUSIVE)) && !(entry & FILE_OR_SHARED);
}

static bool visit_each(struct range range, enum page_filter filter, page_visitor *visit) {
  static uint64_t entries[ENTRIES_PER_READ];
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

// Has the kernel skip the holes. It does not tell which pages are exclusive, so the rest is read,
// with neighbours joined where that saves a call.
static bool visit_populated(struct range range, enum page_filter filter, page_visitor *visit) {
  static struct scan_result found[128];
  while (!range_is_empty(range)) {
    struct scan_request request = {sizeof request,
                                   .start = range.start,
                                   .end = range.end,
                                   .vec = (uintptr_t)found,
                                   .vec_len = COUNT_OF(found),
                                   .category_anyof_mask = SCAN_PRESENT | SCAN_SWAPPED};
    long count = raw_syscall(SYS_ioctl, fd, SCAN, &request);
    if (count < 0 || request.walk_end <= range.start) return false;
    for (long i = 0; i < count; i++) {
      struct range part = found[i].range;
      while (i + 1 < count && found[i + 1].range.start - part.end < 128 * PAGE_BYTES)
        part.end = found[++i].range.end;
      if (!visit_each(part, filter, visit)) return false;
    }
    range.start = request.walk_end;
  }
  return true;
}

bool pagemap_visit(struct range range, enum page_filter filter, page_visitor *visit) {
  bool is_large = !range_is_empty(range) && range_bytes(range) > ENTRIES_PER_READ * PAGE_BYTES / 2;
  return (can_scan && is_large ? visit_populated : visit_each)(range, filter, visit);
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
  struct range range = {page, page + PAGE_BYTES};
  can_scan = visit_populated(range, PAGES_WRITTEN, note_seen) && was_seen;
  visit_each(range, PAGES_WRITTEN, note_seen);
  return was_seen ? NULL : "/proc/self/pagemap cannot be read";
}
