// heap-buffer-overflow: a by-value argument is copied from too short a block.
#include <stdlib.h>

struct big {
  long v[12];
};
__attribute__((noinline, weak)) long take(struct big b) { return b.v[0]; }
int main(int argc, char **argv) {
  int bad = argc == 1;  // any argument makes the program correct
  struct big *volatile p = calloc(sizeof *p - bad, 1);
  take(*p);
  return 0;
}
