// A library that is opened with RTLD_DEEPBIND calls libc's own malloc and free, while libc calls
// ours. Its first strdup would cross the two heaps, so it is refused, as ASan does.

#include <dlfcn.h>

#include "rezzan/cookie.h"
#include "rezzan/fatal.h"
#include "rezzan/interpose.h"
#include "rezzan/malloc.h"

static void refuse_deep_binding(const char *path, int flags) {
  if (!(flags & RTLD_DEEPBIND) || (flags & RTLD_NOLOAD) || !path || malloc_is_replaced()) return;
  fatal(
      "'%s' is opened with RTLD_DEEPBIND, which would give it another heap than its libc's\n"
      "hint: drop that flag where __has_feature(address_sanitizer) is true",
      path);
}

// The loader searches by the return address, so this leaves by a jump.
INTERPOSE void *dlopen(const char *path, int flags) {
  refuse_deep_binding(path, flags);
  if (path) cookie_before_loading();
  __attribute__((musttail)) return REAL(dlopen)(path, flags);
}
