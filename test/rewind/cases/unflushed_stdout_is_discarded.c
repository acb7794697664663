// stdout starts empty and unoriented even after a run that never flushed it.
#include "check.h"

#include <stdio_ext.h>
#include <wchar.h>

int main(int argc, char **argv) {
  static char buffer[777];
  CHECK(__fpending(stdout) == 0 && __fbufsize(stdout) != sizeof buffer);
  CHECK(fwide(stdout, 0) == 0 && !ferror(stdout));
  int c = first_byte(argv[1]);
  if (c == 0xa7) {
    CHECK(fwide(stdout, 1) > 0);
    return 0;
  }
  CHECK(setvbuf(stdout, buffer, _IOFBF, sizeof buffer) == 0);
  printf("%03d", c);
  CHECK(__fpending(stdout) == 3);
  if (c & 1) _exit(0);
  if (c >= 'a') fclose(stdout);
  return 0;
}
