// See stack.h.

	.bss
	.balign 16
	.skip 256 * 1024
stack_top:
callers_rsp:
	.skip 16
	.skip 16 * 1024
	.globl stack_spare
	.hidden stack_spare
stack_spare:
	.skip 16

	.text
	.globl stack_enter
	.hidden stack_enter
	.type stack_enter, @function
stack_enter:
	.cfi_startproc
	.cfi_undefined rip
	.irp register, rbx, rbp, r12, r13, r14, r15
	push %\register
	.endr
	mov %rsp, callers_rsp(%rip)
	lea stack_top(%rip), %rsp
	call *%rdi
	ud2
	.cfi_endproc
	.size stack_enter, . - stack_enter

	.globl stack_leave
	.hidden stack_leave
	.type stack_leave, @function
stack_leave:
	mov callers_rsp(%rip), %rsp
	.irp register, r15, r14, r13, r12, rbp, rbx
	pop %\register
	.endr
	ret
	.size stack_leave, . - stack_leave

	.section .note.GNU-stack, "", @progbits
