// System calls made by inline assembly see and leave the same state as libc's.
#include "check.h"

#include <sys/syscall.h>

static long raw(long number, long a, long b, long c) {
#ifdef __x86_64__
  __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c) : "rcx", "r11", "memory");
  return number;
#else
  long result = syscall(number, a, b, c);
  return result == -1 ? -errno : result;
#endif
}

int main(int argc, char **argv) {
  CHECK(raw(SYS_fcntl, 90, F_GETFD, 0) == -EBADF);
  char want[16] = "", got[16];
  long len = read_input(argv[1], want, sizeof want);
  if (want[0] & 1) {
    long fd = raw(SYS_openat, AT_FDCWD, (long)argv[1], O_RDONLY);
    CHECK(fd >= 0 && raw(SYS_read, fd, (long)got, sizeof got) == len);
    CHECK(memcmp(got, want, len) == 0 && lseek(fd, 0, SEEK_CUR) == len);
    CHECK(raw(SYS_dup3, fd, 90, 0) == 90);
  }
  if (want[0] == (char)0xa7) raw(SYS_exit_group, 7, 0, 0);
  return 0;
}
