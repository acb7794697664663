// Linked into every executable and library, so that its checks reach the runtime with direct calls.
// The compiler would keep the target of an indirect call in a register, all through a hot loop.
// These jumps bypass the PLT, whose lazy binding would change registers that a check must keep.

  .text
.irp type, load, store
.irp size, 1, 2, 4, 8, 16, _n
  .weak __rezzan_\type\size, __rezzan_link_\type\size
  .hidden __rezzan_link_\type\size
  .type __rezzan_link_\type\size, @function
__rezzan_link_\type\size:
  .cfi_startproc
  jmp *__rezzan_\type\size@GOTPCREL(%rip)
  .cfi_endproc
  .size __rezzan_link_\type\size, . - __rezzan_link_\type\size
.endr
.endr

  .section .note.GNU-stack, "", @progbits
