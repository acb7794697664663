// Runs that map the same sizes in the same order get the same pages, which must look new each time.
#include "check.h"

#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>

enum { PAGE = 4096, SIZE = 16 * PAGE, WRITABLE = PROT_READ | PROT_WRITE };
enum { ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS, GUARD_INSTALL = 102 };

static sigjmp_buf back;

static void on_fault(int number, siginfo_t *info, void *context) {
  siglongjmp(back, info->si_code);
}

static int fault_code(const volatile char *place) {
  int code = sigsetjmp(back, 1);
  if (!code) (void)*place;
  return code;
}

static char *map(int protection) {
  char *start = mmap(NULL, SIZE, protection, ANONYMOUS, -1, 0);
  CHECK(start != MAP_FAILED);
  return start;
}

static void check_zero(const char *start, size_t size) {
  static const char zeros[SIZE];
  CHECK(memcmp(start, zeros, size) == 0);
}

static void use(char *start, size_t size, int c) {
  check_zero(start, size);
  memset(start + c % 7 * (size / 8), c | 1, size / 8);
}

static void check_unmapped(char *start) {
  CHECK(fault_code(start) == SEGV_MAPERR);
  CHECK(write(STDOUT_FILENO, start, 0) == 0 && access(start, F_OK) == -1 && errno == EFAULT);
}

static void change_further(char *first, char *second, int c) {
  switch (c % 8) {
    case 0: CHECK(msync(first, SIZE, MS_ASYNC) == -1 && errno == ENOMEM); break;
    case 1: CHECK(mprotect(first, SIZE, WRITABLE) == -1 && errno == ENOMEM); break;
    case 2: CHECK(munlock(first, SIZE) == -1 && errno == ENOMEM); break;
    case 3: use(map(WRITABLE), SIZE, c); break;
    case 4:
      CHECK(mmap(first, SIZE, WRITABLE, ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == first);
      use(first, SIZE, c);
      break;
    case 5:
      CHECK(mprotect(second, SIZE, PROT_READ) == 0);
      check_zero(second, SIZE / 2);
      break;
    case 6:
      CHECK(mprotect(second, SIZE, WRITABLE) == 0);
      second = mremap(second, SIZE, 2 * SIZE, MREMAP_MAYMOVE);
      CHECK(second != MAP_FAILED);
      use(second, SIZE / 2, c);
      use(second + SIZE, SIZE, c);
      break;
    default: CHECK(mprotect(second, SIZE, WRITABLE) == 0); use(second, SIZE / 2, c);
  }
}

int main(int argc, char **argv) {
  CHECK(sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO},
                  NULL) == 0);
  int c = first_byte(argv[1]);
  char *first = map(WRITABLE), *second = map(PROT_NONE);
  use(first, SIZE, c);
  CHECK(fault_code(second) == SEGV_ACCERR);
  CHECK(mprotect(second, SIZE, WRITABLE) == 0);
  use(second, SIZE, c);
  // Linux has had guard regions since 6.13.
  if (c & 8 && madvise(first, PAGE, GUARD_INSTALL) == 0) CHECK(fault_code(first) == SEGV_MAPERR);
  if (c & 16) madvise(second, PAGE, GUARD_INSTALL);
  CHECK(mmap(second, SIZE / 2, PROT_NONE, ANONYMOUS | MAP_FIXED, -1, 0) == second);
  CHECK(fault_code(second) == SEGV_ACCERR && fault_code(second + SIZE / 2) == 0);
  CHECK(munmap(first, SIZE) == 0);
  check_unmapped(first);
  change_further(first, second, c);
  return 0;
}
