// The working directory, umask and resource limits are as they were at start.
#include "check.h"

#include <sys/resource.h>

int main(int argc, char **argv) {
  struct stat here;
  struct rlimit files;
  CHECK(stat(".", &here) == 0 && here.st_nlink > 0);
  CHECK(getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur != 37);
  int c = first_byte(argv[1]);
  if (c & 1) CHECK(umask(0053) != 0053);
  if (c >= 'a') {
    files.rlim_cur = 37;
    if (c == 0xa7) files.rlim_max = 37;
    CHECK(setrlimit(RLIMIT_NOFILE, &files) == 0);
    CHECK(dup2(2, 37) == -1 && errno == EBADF);
  }
  if (c & 2) {
    char name[] = "work-XXXXXX", path[32];
    CHECK(mkdtemp(name) != NULL && chdir(name) == 0);
    snprintf(path, sizeof path, "../%s", name);
    CHECK(rmdir(path) == 0);
    CHECK(open("late", O_WRONLY | O_CREAT, 0600) == -1 && errno == ENOENT);
  }
  return 0;
}
