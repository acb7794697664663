// The frames of exit take the place of those that have just returned, and keep their words wherever
// they store nothing. A pointer among those would hide a leak, so the place is cleared first.

#include <stdlib.h>

#include "rezzan/interpose.h"
#include "rezzan/options.h"

enum { EXIT_FRAMES_BYTES = 1024 };

typedef int main_function(int, char **, char **);

static main_function *program_main;

// Not with an array, whose frame could have padding.
__attribute__((always_inline)) static inline void clear_below(void) {
  __asm__ volatile("lea -%c0(%%rsp), %%rdi; mov %0, %%ecx; xor %%eax, %%eax; rep stosb"
                   :
                   : "i"(EXIT_FRAMES_BYTES)
                   : "rax", "rcx", "rdi", "memory");
}

// Both leave by jumps: a frame of ours could have padding too.
__attribute__((noinline)) static void clear_and_exit(int status, void *real) {
  if (options.detect_leaks) clear_below();
  __attribute__((musttail)) return ((void (*)(int, void *))real)(status, NULL);
}

INTERPOSE void own_exit(int status, void *unused) __asm__("exit");
void own_exit(int status, void *unused) {
  (void)unused;
  __attribute__((musttail)) return clear_and_exit(status, (void *)REAL(exit));
}

static int run_main(int count, char **arguments, char **environment) {
  int status = program_main(count, arguments, environment);
  clear_below();
  return status;
}

INTERFACE(int __libc_start_main(main_function *function, int count, char **arguments, void *init,
                                void *fini, void *loader_fini, void *stack_end)) {
  program_main = function;
  __attribute__((musttail)) return REAL(__libc_start_main)(
      options.detect_leaks ? run_main : function, count, arguments, init, fini, loader_fini,
      stack_end);
}
