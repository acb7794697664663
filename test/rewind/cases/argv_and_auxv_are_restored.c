// Arguments, auxiliary vector data and the process name are unedited at start.
// args: @@ key=value
#include "check.h"

#include <sys/auxv.h>
#include <sys/prctl.h>

int main(int argc, char **argv) {
  static const char mark[16] = "already-running";
  char *seed = (char *)getauxval(AT_RANDOM);
  char name[16];
  CHECK(argc == 3 && argv[1] != NULL && argv[3] == NULL);
  CHECK(strcmp(argv[2], "key=value") == 0);
  CHECK(memcmp(seed, mark, sizeof mark) != 0);
  CHECK(prctl(PR_GET_NAME, name) == 0 && strcmp(name, mark) != 0);
  CHECK(strcmp(program_invocation_name, mark) != 0);
  int c = first_byte(argv[1]);
  if (c & 1) argv[2][3] = 0;
  if (c & 2) program_invocation_name = (char *)mark;
  if (c & 4) memset(argv[1], 'x', strlen(argv[1]));
  if (c & 8) argv[1] = NULL;
  if (c == 0xa7) {
    memcpy(seed, mark, sizeof mark);
    CHECK(prctl(PR_SET_NAME, mark) == 0);
  }
  return 0;
}
