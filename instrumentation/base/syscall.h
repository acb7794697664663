// System calls that bypass libc: they leave errno alone and cannot be interposed.
#pragma once

#include <stdbool.h>
#include <sys/mman.h>
#include <sys/syscall.h>

// Returns the kernel's result: a value, or a negated errno.
static inline long raw_syscall6(long number, long a, long b, long c, long d, long e, long f) {
  register long r10 __asm__("r10") = d;
  register long r8 __asm__("r8") = e;
  register long r9 __asm__("r9") = f;
  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                   : "rcx", "r11", "memory");
  return number;
}

#define RAW_SYSCALL_PADDED(number, a, b, c, d, e, f, ...) \
  raw_syscall6(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

// raw_syscall(SYS_read, fd, buffer, size): takes up to six integers or pointers.
#define raw_syscall(...) RAW_SYSCALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

static inline bool syscall_failed(long result) { return (unsigned long)result > -4096UL; }

// From Linux 6.13. Unlike mprotect, they split no mapping.
#ifndef MADV_GUARD_INSTALL
#define MADV_GUARD_INSTALL 102
#define MADV_GUARD_REMOVE 103
#endif
