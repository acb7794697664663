// The exit status is the number of executable mappings, in which no stub of ours may count.
// stability: any
// mode: vfs-only
#include "check.h"

int main(int argc, char **argv) {
  char line[4096];
  int count = 0;
  FILE *maps = fopen("/proc/self/maps", "r");
  CHECK(maps);
  while (fgets(line, sizeof line, maps))
    count += strstr(line, " r-xp ") && !strstr(line, "rewind.so") && !strstr(line, "/fd/");
  first_byte(argv[1]);
  return count;
}
