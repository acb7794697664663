// Linked into each instrumented shared library: announces it to the runtime in the executable.

#include "base/syscall.h"
#include "rezzan/this_module.h"

#pragma weak __rezzan_add_module
#pragma weak __rezzan_remove_module

// Priority 1 comes before the library's own constructors, and after its destructors.
__attribute__((constructor(1))) static void add_library(void) {
  static const char message[] =
      "ReZZan: error: a library built with ReZZan was loaded by a program without its runtime\n"
      "hint: link the program with AFL_USE_REZZAN=1 afl-cc or with rezzan-cc, and let it export "
      "__rezzan_*\n";
  if (__rezzan_add_module) {
    __rezzan_add_module(&this_module);
    return;
  }
  raw_syscall(SYS_write, 2, message, sizeof message - 1);
  raw_syscall(SYS_exit_group, 1);
}

__attribute__((destructor(1))) static void remove_library(void) {
  __rezzan_remove_module(&this_module);
}
