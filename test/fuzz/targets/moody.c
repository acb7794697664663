// A persistent harness whose costly first input makes its own loop the faster way. It leaves after
// a few hundred inputs. Once the file `moods` exists, some make it crash, hang or exit.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile unsigned table_sum;

__attribute__((no_sanitize("coverage"), noinline)) static void set_up(void) {
  while (table_sum < 10000000) table_sum++;
}

int main(void) {
  while (__AFL_LOOP(700)) {
    char text[8] = {0};
    if (read(STDIN_FILENO, text, sizeof text) < 0) return 1;
    set_up();
    if (access("moods", F_OK) != 0) continue;
    if (!memcmp(text, "CRASH", 5)) abort();
    if (!memcmp(text, "EXIT", 4)) return 0;
    if (!memcmp(text, "HANG", 4)) pause();
  }
  return 0;
}
