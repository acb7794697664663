// Every spelling of the input's path leads to the same bytes.
#include "check.h"

#include <libgen.h>
#include <limits.h>

static void expect_same(int dir, const char *path, const char *input) {
  char want[64], got[64];
  ssize_t len = read_input(input, want, sizeof want);
  int fd = openat(dir, path, O_RDONLY);
  CHECK(fd >= 0 && read(fd, got, sizeof got) == len);
  CHECK(memcmp(got, want, len) == 0 && close(fd) == 0);
}

int main(int argc, char **argv) {
  char real[PATH_MAX], path[2 * PATH_MAX];
  CHECK(realpath(argv[1], real) == real);
  expect_same(AT_FDCWD, real, argv[1]);
  const char *name = strrchr(real, '/') + 1, *dir = dirname(strdup(real));
  int c = first_byte(argv[1]);
  if (c & 1) {
    snprintf(path, sizeof path, "%s//./%s", dir, name);
    expect_same(AT_FDCWD, path, argv[1]);
  }
  if (c & 2) expect_same(open(dir, O_PATH | O_DIRECTORY), name, argv[1]);
  if (c & 4) {
    snprintf(path, sizeof path, "/proc/self/fd/%d", open(real, O_RDONLY));
    expect_same(AT_FDCWD, path, argv[1]);
  }
  snprintf(path, sizeof path, "%s/", real);
  CHECK(open(path, O_RDONLY) == -1 && errno == ENOTDIR);
  return 0;
}
