// Calls that can make memory unreadable. Programs put guard pages inside their blocks, globals and
// frames, which the runtime would otherwise read without asking. Also those that can
// forbid the runtime to do the same.

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/syscall.h"
#include "rezzan/intercept/table.h"
#include "rezzan/mappings.h"

static struct range pages_at(const void *start, size_t size) {
  return (struct range){(uintptr_t)start, (uintptr_t)start + round_up(size, PAGE_BYTES)};
}

// The kernel refuses an address that is not a page's.
static void note_removal(const void *start, size_t size) {
  memory_doubt(pages_at(start, size));
  if ((uintptr_t)start % PAGE_BYTES == 0) mappings_before_removal(pages_at(start, size));
}

static void note_protection(const void *start, size_t size, int protection) {
  if (!(protection & (PROT_READ | PROT_WRITE))) memory_doubt(pages_at(start, size));
  if ((uintptr_t)start % PAGE_BYTES == 0)
    mappings_before_protection(pages_at(start, size), protection);
}

// A file's mapping faults past the end of the file.
static void *note_mapping(void *start, size_t size, int flags) {
  if (start == MAP_FAILED) return start;
  if (flags & MAP_FIXED) memory_doubt(pages_at(start, size));
  mappings_note_new(pages_at(start, size), flags);
  return start;
}

static void note_advice(const void *start, size_t size, int advice) {
  if (advice == MADV_GUARD_INSTALL || advice == MADV_DONTFORK)
    note_protection(start, size, PROT_NONE);
}

#define MAPS(name)                                                                        \
  INTERCEPTOR(void *, name, void *start, size_t size, int protection, int flags, int fd,  \
              off_t at) {                                                                 \
    return note_mapping(REAL(name)(start, size, protection, flags, fd, at), size, flags); \
  }

// clang-format off
MAPS(mmap)
MAPS(mmap64)
CHECKED(int, munmap, (void *start, size_t size), (start, size), note_removal(start, size))
CHECKED(int, mprotect, (void *start, size_t size, int protection), (start, size, protection),
        note_protection(start, size, protection))
CHECKED(int, pkey_mprotect, (void *start, size_t size, int protection, int key),
        (start, size, protection, key), note_protection(start, size, PROT_NONE))
CHECKED(int, madvise, (void *start, size_t size, int advice), (start, size, advice),
        note_advice(start, size, advice))
// clang-format on

INTERPOSE int own_prctl(int option, long a, long b, long c, long d) __asm__("prctl");
int own_prctl(int option, long a, long b, long c, long d) {
  if (option == PR_SET_SECCOMP) memory_is_sandboxed = true;
  return REAL(prctl)(option, a, b, c, d);
}

// It leaves by a jump, because a call that makes a thread or shares the stack returns twice.
INTERPOSE long own_syscall(long number, void *a, long b, long c, long d, long e,
                           long f) __asm__("syscall");
long own_syscall(long number, void *a, long b, long c, long d, long e, long f) {
  if (number == SYS_mmap)
    return (long)note_mapping((void *)REAL(syscall)(number, a, b, c, d, e, f), b, d);
  if (number == SYS_mprotect) note_protection(a, b, c);
  if (number == SYS_madvise) note_advice(a, b, c);
  if (number == SYS_munmap) note_removal(a, b);
  if (number == SYS_pkey_mprotect) note_protection(a, b, PROT_NONE);
  if (number == SYS_seccomp || (number == SYS_prctl && (int)(long)a == PR_SET_SECCOMP))
    memory_is_sandboxed = true;
  __typeof__(&own_syscall) real = (__typeof__(&own_syscall))REAL(syscall);
  __attribute__((musttail)) return real(number, a, b, c, d, e, f);
}
