// A program that forbids itself to write files before the fork server still gets its inputs.
// mode: fork-ok
#include "check.h"

#include <sys/resource.h>

int main(int argc, char **argv) {
  CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0}) == 0);
  __AFL_INIT();
  return first_byte(argv[1]) % 2;
}
