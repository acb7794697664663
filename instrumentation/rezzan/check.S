// Where a check goes when it has seen the mark: see rezzan_abi.h for the calling convention.
// Most callers touch the valid part of a padded word, or data that happens to hold the mark. Those
// are answered here, and the rest by suspect_check.

#include "rezzan_abi.h"

#define READ 0
#define WRITE 1

.macro BEGIN name
  .globl \name
  .type \name, @function
  .p2align 4
\name:
  .cfi_startproc
.endm

.macro END name
  .cfi_endproc
  .size \name, . - \name
.endm

// Returns if the access is within one word, which is neither a token nor a header, and its last
// byte is not padding. Otherwise falls through.
.macro RETURN_IF_PLAIN bytes
  .if \bytes > 1
  lea \bytes - 1(%r10), %r11
  xor %r10, %r11
  cmp $REZZAN_WORD, %r11
  jae 2f
  .endif
  cmpb $REZZAN_MARK, \bytes - 1(%r10)
  je 2f
  mov %r10, %r11
  and $-REZZAN_WORD, %r11
  sub (%r11), %r11d  // Zero, less the salt and the boundary, in a token.
  add $(REZZAN_SALT & 0xffffffff) + REZZAN_BOUNDARY_MASK, %r11d
  cmp $REZZAN_WORD, %r11d
  jb 2f
  test $REZZAN_WORD, %r10b  // A header and its token share 16 aligned bytes.
  jnz 1f
  mov %r10, %r11
  or $2 * REZZAN_WORD - 1, %r11
  cmpw $(REZZAN_MARK << 8) + (REZZAN_FIRST_HEADER_KIND << (REZZAN_KIND_SHIFT - 48)), -1(%r11)
  jae 2f
1:
  ret
2:
.endm

.macro CHECK name, bytes, type
BEGIN \name
  .if \bytes <= REZZAN_WORD
  RETURN_IF_PLAIN \bytes
  .endif
  mov $2 * \bytes + \type, %r11d
  jmp check_slowly
END \name
.endm

.macro CHECK_ANY name, type
BEGIN \name
  lea \type(%rdi, %rdi), %r11
  jmp check_slowly
END \name
.endm

  .text
.irp bytes, 1, 2, 4, 8, 16
CHECK __rezzan_load\bytes, \bytes, READ
CHECK __rezzan_store\bytes, \bytes, WRITE
.endr
CHECK_ANY __rezzan_load_n, READ
CHECK_ANY __rezzan_store_n, WRITE

// r11 holds twice the size, plus the type of access.
  .hidden check_slowly
BEGIN check_slowly
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
.irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10
  push %\register
.endr
  mov %r10, %rdi
  mov %r11, %rsi
  shr %rsi
  mov %r11d, %edx
  and $1, %edx
  call suspect_check
.irp register, r10, r9, r8, rdi, rsi, rdx, rcx, rax
  pop %\register
.endr
  pop %rbp
  .cfi_def_cfa %rsp, 8
  ret
END check_slowly

  .section .note.GNU-stack, "", @progbits
