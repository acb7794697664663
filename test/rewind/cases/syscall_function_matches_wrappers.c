// syscall(2) and the libc wrappers share descriptors, identities and errors.
#include "check.h"

#include <sys/syscall.h>

int main(int argc, char **argv) {
  CHECK(syscall(SYS_getpid) == getpid() && syscall(SYS_gettid) == getpid());
  CHECK(syscall(SYS_umask, 0035) != 0035);
  int fd = syscall(SYS_openat, AT_FDCWD, argv[1], O_RDONLY);
  unsigned char c = 0;
  ssize_t len = read(fd, &c, 1);
  CHECK(len >= 0 && c == first_byte(argv[1]));
  CHECK(syscall(SYS_lseek, fd, 0l, SEEK_CUR) == len);
  if (c & 1) {
    CHECK(syscall(SYS_close, fd) == 0);
    CHECK(read(fd, &c, 1) == -1 && errno == EBADF);
  }
  if (c >= 'a') {
    int memory = syscall(SYS_memfd_create, "scratch", 0);
    CHECK(write(memory, "abc", 3) == 3 && lseek(memory, 0, SEEK_END) == 3);
  }
  if (c == 0xa7) syscall(SYS_exit, 7);
  return 0;
}
