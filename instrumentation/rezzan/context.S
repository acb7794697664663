// swapcontext, without a frame: the saved context may be resumed any number of times, also after the
// caller has made other calls. What is needed on resumption travels in argument registers, which
// libc saves in the context and restores from it.

  .text
  .weak swapcontext
  .type swapcontext, @function
swapcontext:
  .cfi_startproc
  sub $40, %rsp
  .cfi_adjust_cfa_offset 40
  mov %rdi, 16(%rsp)
  mov %rsi, 24(%rsp)
  mov %rsp, %rdx
  call jumps_before_swap
  mov (%rsp), %rcx
  mov 8(%rsp), %rdx
  mov 16(%rsp), %rdi
  mov 24(%rsp), %rsi
  mov 40(%rsp), %r8
  add $48, %rsp
  .cfi_adjust_cfa_offset -48
  .cfi_register %rip, %r8
  call *%rax
  push %r8
  .cfi_adjust_cfa_offset 8
  .cfi_offset %rip, -8
  mov %eax, %edi
  mov %rcx, %rsi
  jmp jumps_after_swap
  .cfi_endproc
  .size swapcontext, . - swapcontext

  .section .note.GNU-stack, "", @progbits
