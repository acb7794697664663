// Gives the interceptors of math.c their plain names. Only a program that links libm gets this file:
// otherwise a configure script would find these functions without -lm, and leave it out.

  .text
.irp name, lgamma_r, lgammaf_r, lgammal_r, remquo, remquof, remquol, sincos, sincosf, sincosl
  .weak \name
  .type \name, @function
\name:
  .cfi_startproc
  jmp __interceptor_\name@PLT
  .cfi_endproc
  .size \name, . - \name
.endr

  .section .note.GNU-stack, "", @progbits
