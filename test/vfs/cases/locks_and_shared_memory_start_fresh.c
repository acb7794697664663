// A run publishes, locks and preallocates a file, and shares memory by name.
#include "../../rewind/cases/check.h"

#include <sys/file.h>
#include <sys/mman.h>
#include <sys/time.h>

int main(int argc, char **argv) {
  int c = first_byte(argv[1]);
  char name[32], draft[40];
  snprintf(name, sizeof name, "/vfs-case-%d", getpid());
  snprintf(draft, sizeof draft, "/proc/self/fd/%d", open(".", O_TMPFILE | O_RDWR, 0600));
  int shared = shm_open(name, O_RDWR | O_CREAT | O_EXCL, 0600);
  CHECK(shared >= 0 && shm_unlink(name) == 0 && ftruncate(shared, 8192) == 0);
  char *one = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_SHARED, shared, 0);
  char *two = mmap(NULL, 4096, PROT_READ, MAP_SHARED, shared, 4096);
  CHECK(one != MAP_FAILED && two != MAP_FAILED && two[0] == 0);
  one[4096] = 1;
  CHECK(two[0] == 1);

  const char *path = name + 1;
  if (linkat(AT_FDCWD, draft, AT_FDCWD, path, AT_SYMLINK_FOLLOW)) CHECK(creat(path, 0600) >= 0);
  int first = open(path, O_RDWR), second = open(path, O_RDWR);
  CHECK(flock(first, LOCK_EX) == 0 && flock(second, LOCK_SH | LOCK_NB) == -1);
  CHECK(lockf(second, F_LOCK, 0) == 0 && posix_fallocate(first, 0, 1 + c) == 0);
  struct stat status;
  CHECK(utimes(path, (struct timeval[]){{5, 0}, {7, 0}}) == 0 && fstat(second, &status) == 0);
  CHECK(status.st_size == 1 + c && status.st_mtime == 7 && unlink(path) == 0);
  CHECK(close(first) == 0 && flock(second, LOCK_EX | LOCK_NB) == 0);
  return 0;
}
