#include "rezzan/seal.h"

#include <sys/mman.h>

#include "base/syscall.h"
#include "rezzan/options.h"

// From Linux 6.13. Unlike mprotect, they split no mapping.
enum { ADVICE_GUARD_INSTALL = 102, ADVICE_GUARD_REMOVE = 103 };

// Each costs two mappings, which every fork copies.
enum { MAX_PROTECTED = 256 };

char __rezzan_is_rewound;

static enum { UNTRIED, GUARDS, PROTECTION } method;
static size_t sealed_count;

// After a fault there is no way to go on.
bool seal_pages(struct range pages) {
  if (__rezzan_is_rewound || !options.halt_on_error) return false;
  size_t bytes = pages.end - pages.begin;
  bool is_sealed = method != PROTECTION &&
                   raw_syscall(SYS_madvise, pages.begin, bytes, ADVICE_GUARD_INSTALL) == 0;
  if (method == UNTRIED) method = is_sealed ? GUARDS : PROTECTION;
  if (method == PROTECTION && sealed_count < MAX_PROTECTED)
    is_sealed = raw_syscall(SYS_mprotect, pages.begin, bytes, PROT_NONE) == 0;
  if (is_sealed) memory_doubt(pages);
  sealed_count += is_sealed;
  return is_sealed;
}

void seal_break(struct range pages) {
  size_t bytes = pages.end - pages.begin;
  if (method == GUARDS)
    raw_syscall(SYS_madvise, pages.begin, bytes, ADVICE_GUARD_REMOVE);
  else
    raw_syscall(SYS_mprotect, pages.begin, bytes, PROT_READ | PROT_WRITE);
  sealed_count--;
}

bool seal_is_used(void) { return sealed_count; }
