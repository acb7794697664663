#include "rezzan/seal.h"

#include <sys/mman.h>

#include "base/syscall.h"
#include "rezzan/options.h"
#include "rezzan_abi.h"

// Each costs two mappings, which every fork copies.
enum { MAX_PROTECTED = 256 };

char __rezzan_is_rewound;

static enum { UNTRIED, GUARDS, PROTECTION } method;
static size_t sealed_count;

static uintptr_t ask_worker(struct range pages) {
  method = GUARDS;
  long begin = raw_syscall(SYS_madvise, pages.begin, pages.end - pages.begin, MADV_GUARD_INSTALL,
                           REZZAN_OWN_CALL(pages.begin));
  return syscall_failed(begin) ? pages.end : (uintptr_t)begin;
}

static uintptr_t ask_kernel(struct range pages) {
  size_t bytes = pages.end - pages.begin;
  bool is_sealed =
      method != PROTECTION && raw_syscall(SYS_madvise, pages.begin, bytes, MADV_GUARD_INSTALL) == 0;
  if (method == UNTRIED) method = is_sealed ? GUARDS : PROTECTION;
  if (method == PROTECTION && sealed_count < MAX_PROTECTED)
    is_sealed = raw_syscall(SYS_mprotect, pages.begin, bytes, PROT_NONE) == 0;
  return is_sealed ? pages.begin : pages.end;
}

// After a fault there is no way to go on.
uintptr_t seal_pages(struct range pages) {
  if (memory_is_sandboxed || !options.halt_on_error) return pages.end;
  pages.begin = (__rezzan_is_rewound ? ask_worker : ask_kernel)(pages);
  if (pages.begin < pages.end) memory_doubt(pages);
  sealed_count += pages.begin < pages.end;
  return pages.begin;
}

void seal_break(struct range pages) {
  size_t bytes = pages.end - pages.begin;
  if (memory_is_sandboxed)
    raw_syscall(SYS_mmap, pages.begin, bytes, PROT_READ | PROT_WRITE,
                MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  else if (method == GUARDS)
    raw_syscall(SYS_madvise, pages.begin, bytes, MADV_GUARD_REMOVE, REZZAN_OWN_CALL(pages.begin));
  else
    raw_syscall(SYS_mprotect, pages.begin, bytes, PROT_READ | PROT_WRITE);
  sealed_count--;
}

bool seal_is_used(void) { return sealed_count; }
