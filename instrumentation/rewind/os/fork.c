#include "rewind/os/fork.h"

#include <dlfcn.h>
#include <stddef.h>
#include <sys/types.h>

typedef pid_t fork_function(void);
__attribute__((visibility("default"))) fork_function fork;

bool (*fork_is_skipped)(void);

static fork_function *next;

void fork_find_next(void) { next = (fork_function *)dlsym(RTLD_NEXT, "fork"); }

pid_t fork(void) {
  if (fork_is_skipped && fork_is_skipped()) {
    fork_is_skipped = NULL;
    return 0;
  }
  if (!next) fork_find_next();
  __attribute__((musttail)) return next();
}
