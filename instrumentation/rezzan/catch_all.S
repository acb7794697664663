// See catch.h. The personality routine resumes at catch_landing, with the exception in rax.

#define PC_RELATIVE_32 0x1b

  .text
  .globl catch_all, catch_landing
  .hidden catch_all, catch_landing
  .type catch_all, @function
catch_all:
  .cfi_startproc
  .cfi_personality PC_RELATIVE_32, catch_personality
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  mov %rdi, %rax
  mov %rsi, %rdi
  mov %rdx, %rsi
  call *%rax
  .cfi_remember_state
  pop %rbp
  .cfi_def_cfa_offset 8
  ret
  .cfi_restore_state
catch_landing:
  mov %rax, %rdi
  pop %rbp
  .cfi_def_cfa_offset 8
  jmp catch_finish
  .cfi_endproc
  .size catch_all, . - catch_all

  .section .note.GNU-stack, "", @progbits
