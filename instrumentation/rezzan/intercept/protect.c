// Calls that can make memory unreadable. Programs put guard pages inside their blocks, globals and
// frames, which the runtime would otherwise read without asking.

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "rezzan/intercept/table.h"

// From Linux 6.13.
enum { ADVICE_GUARD_INSTALL = 102 };

static void doubt(const void *start, size_t size) {
  memory_doubt((struct range){(uintptr_t)start, (uintptr_t)start + round_up(size, PAGE_BYTES)});
}

static void note_protection(const void *start, size_t size, int protection) {
  if (!(protection & (PROT_READ | PROT_WRITE))) doubt(start, size);
}

// A file's mapping faults past the end of the file.
static void note_mapping(const void *start, size_t size, int flags) {
  if (flags & MAP_FIXED) doubt(start, size);
}

static void note_advice(const void *start, size_t size, int advice) {
  if (advice == ADVICE_GUARD_INSTALL || advice == MADV_DONTFORK) doubt(start, size);
}

// clang-format off
#define MAPS(name)                                                                                 \
  CHECKED(void *, name, (void *start, size_t size, int protection, int flags, int fd, off_t at),   \
          (start, size, protection, flags, fd, at), note_mapping(start, size, flags))

MAPS(mmap)
MAPS(mmap64)
CHECKED(int, munmap, (void *start, size_t size), (start, size), doubt(start, size))
CHECKED(int, mprotect, (void *start, size_t size, int protection), (start, size, protection),
        note_protection(start, size, protection))
CHECKED(int, pkey_mprotect, (void *start, size_t size, int protection, int key),
        (start, size, protection, key), doubt(start, size))
CHECKED(int, madvise, (void *start, size_t size, int advice), (start, size, advice),
        note_advice(start, size, advice))
// clang-format on

// It leaves by a jump, because a call that makes a thread or shares the stack returns twice.
INTERPOSE long own_syscall(long number, void *a, long b, long c, long d, long e,
                           long f) __asm__("syscall");
long own_syscall(long number, void *a, long b, long c, long d, long e, long f) {
  if (number == SYS_mmap) note_mapping(a, b, d);
  if (number == SYS_mprotect) note_protection(a, b, c);
  if (number == SYS_madvise) note_advice(a, b, c);
  if (number == SYS_munmap || number == SYS_pkey_mprotect) doubt(a, b);
  __typeof__(&own_syscall) real = (__typeof__(&own_syscall))REAL(syscall);
  __attribute__((musttail)) return real(number, a, b, c, d, e, f);
}
