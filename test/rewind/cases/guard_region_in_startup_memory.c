// Linux 6.13's guard regions lie inside writable mappings, and the page map calls them swapped.
// glibc 2.42 puts one in each thread's stack, which it keeps after the thread is joined.
#include "check.h"

#include <sys/mman.h>

enum { PAGE = 4096, GUARD_INSTALL = 102 };
static char *stack;

__attribute__((constructor)) static void make_stack(void) {
  stack = mmap(NULL, 16 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(madvise(stack, PAGE, GUARD_INSTALL) == 0 || errno == EINVAL);
}

int main(int argc, char **argv) {
  CHECK(stack[PAGE] == 0);
  stack[PAGE] = first_byte(argv[1]) | 1;
  return 0;
}
