// Starts the runtime before any constructor, and so before the fork server. Whatever is done here
// is not repeated in each run.

#include "base/syscall.h"
#include "rezzan/fake_stack.h"
#include "rezzan/fault.h"
#include "rezzan/heap.h"
#include "rezzan/leak.h"
#include "rezzan/lock.h"
#include "rezzan/malloc.h"
#include "rezzan/modules.h"
#include "rezzan/output.h"
#include "rezzan/suppressions.h"
#include "rezzan/thread.h"
#include "rezzan/watch.h"
#include "rezzan/words.h"

static void init(int argument_count, char **arguments, char **environment) {
  (void)argument_count;
  (void)arguments;
  options_init(environment);
  suppressions_init();
  if (options_variable(REZZAN_DRY_RUN_VARIABLE)) raw_syscall(SYS_exit_group, 0);
  output_init();
  words_init();
  thread_init();
  real_resolve_all();
  malloc_require_export();
  heap_init();
  fake_stack_init();
  lock_init();
  modules_init();
  fault_init();
  watch_init();
  leak_init();
}

__attribute__((used, section(".preinit_array"))) static __typeof__(&init) run_init = init;
