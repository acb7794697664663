// The program break moves back between runs and newly added pages are zero.
#include "check.h"

#include <sys/syscall.h>

enum { GROWTH = 8 << 20 };
static char *initial_break;

__attribute__((constructor)) static void note_break(void) { initial_break = sbrk(0); }

int main(int argc, char **argv) {
  char *start = sbrk(0);
  CHECK(start - initial_break < GROWTH / 2);
  CHECK((char *)syscall(SYS_brk, 0) == start);
  int c = first_byte(argv[1]);
  if (c < 'A') return 0;
  CHECK(sbrk(GROWTH) == start);
  CHECK(start[8192] == 0 && start[GROWTH - 1] == 0);
  start[8192] = start[GROWTH - 1] = 1;
  if (c > 127) CHECK(brk(start) == 0);
  return 0;
}
