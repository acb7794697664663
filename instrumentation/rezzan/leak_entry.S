// int leak_enter(int (*function)(struct own_stack), uintptr_t dead_end)
//
// Saves the caller's registers, and calls the function with the stack from there up. A frame of C
// could have unused room, in which the remains of a dead frame would hide a leak.

  .text
  .globl leak_enter
  .hidden leak_enter
  .type leak_enter, @function
leak_enter:
  .cfi_startproc
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
.irp register, rbx, r12, r13, r14, r15, rbx
  push %\register
.endr
  mov %rdi, %rax
  mov %rsp, %rdi
  cmp %rdi, %rsi
  cmovb %rdi, %rsi
  call *%rax
  leave
  .cfi_def_cfa %rsp, 8
  ret
  .cfi_endproc
  .size leak_enter, . - leak_enter

  .section .note.GNU-stack, "", @progbits
