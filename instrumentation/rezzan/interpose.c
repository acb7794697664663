#include "rezzan/interpose.h"

#include <dlfcn.h>
#include <errno.h>

#include "base/syscall.h"
#include "base/text.h"

void *real_resolve(struct real_function *function) {
  int saved_errno = errno;
  function->address = dlsym(RTLD_NEXT, function->name);
  errno = saved_errno;
  if (!function->address) {
    text_print(2, "ReZZan: error: no library defines %s\n", function->name);
    raw_syscall(SYS_exit_group, 1);
  }
  return function->address;
}

void real_resolve_all(void) {
  extern struct real_function __start_rezzan_real[] __attribute__((visibility("hidden")));
  extern struct real_function __stop_rezzan_real[] __attribute__((visibility("hidden")));
  for (struct real_function *each = __start_rezzan_real; each < __stop_rezzan_real; each++)
    if (!each->address) real_resolve(each);
}

void *real_find_in(const char *library, const char *name) {
  void *handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
  return handle ? dlsym(handle, name) : NULL;
}
