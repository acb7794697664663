// A file that a harness creates before its loop is empty in every fresh process.
// stability: any
#include "../../rewind/cases/check.h"

int main(int argc, char **argv) {
  int spool = open("/tmp", O_TMPFILE | O_RDWR, 0600);
  struct stat st;
  while (__AFL_LOOP(1)) {
    char data[100];
    size_t bytes = read_input(argv[1], data, sizeof data);
    if (data[0] % 4 != 2) continue;
    CHECK(fstat(spool, &st) == 0 && st.st_size == 0);
    CHECK(write(spool, data, bytes) == bytes);
  }
}
