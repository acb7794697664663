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
