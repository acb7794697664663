// A persistent harness. With LEAK its path depends on earlier inputs. With LAZY_TABLE its first
// input pays for a costly set-up.
#include <stdio.h>
#include <unistd.h>

static volatile unsigned inputs_seen, table_sum;

__attribute__((no_sanitize("coverage"), noinline)) static void set_up(void) {
#ifdef LAZY_TABLE
  while (table_sum < 10000000) table_sum++;
#endif
}

int main(void) {
  while (__AFL_LOOP(100000)) {
    char first = 0;
    if (read(STDIN_FILENO, &first, 1) == 1 && first == 'x') puts("x");
    set_up();
#ifdef LEAK
    if (inputs_seen++ % 3 == 1) puts("again");
#endif
  }
  return 0;
}
