// A program that is running cannot be opened for writing, or truncated.
#include "../../rewind/cases/check.h"

int main(int argc, char **argv) {
  if (first_byte(argv[1]) != 'A') return 0;
  CHECK(open("/proc/self/exe", O_RDWR) == -1 && errno == ETXTBSY);
  return 0;
}
