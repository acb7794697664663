// See switch.h. A `syscall` instruction clobbers only rax, rcx and r11, and leaves the stack alone.
// So does a trip through the gate.
#include <sys/syscall.h>

#include "rewind/run/frame.h"

#define FRAME(name) target_frame + FRAME_##name(%rip)
#define RED_ZONE 128

	.macro symbol name, type=function
	.globl \name
	.hidden \name
	.type \name, @\type
\name:
	.endm

	// Without a change to the flags.
	.macro take_frame
	movb $1, gate_is_inside(%rip)
	mov %rsp, FRAME(rsp)
	mov worker_rsp(%rip), %rsp
	pushfq
	popq FRAME(flags)
	cld
	mov %rax, FRAME(rax)
	mov %rbx, FRAME(rbx)
	mov %rcx, FRAME(rcx)
	mov %rdx, FRAME(rdx)
	mov %rsi, FRAME(rsi)
	mov %rdi, FRAME(rdi)
	mov %rbp, FRAME(rbp)
	mov %r8, FRAME(r8)
	mov %r9, FRAME(r9)
	mov %r10, FRAME(r10)
	mov %r11, FRAME(r11)
	mov %r12, FRAME(r12)
	mov %r13, FRAME(r13)
	mov %r14, FRAME(r14)
	mov %r15, FRAME(r15)
	mov %rcx, FRAME(rip)
	.endm

	.bss
	.balign 64
worker_rsp:
	.skip 8

	.data
	.balign 8
symbol gate_route, object
	.quad gate_bypass
symbol gate_is_inside, object
	.byte 1

	.text
symbol gate_entry
	jmp *gate_route(%rip)

symbol gate_bypass
	lea -2(%rcx), %rcx
	jmp *%rcx

symbol gate_enter_target
	.irp register, rbx, rbp, r12, r13, r14, r15, rax
	push %\register
	.endr
	mov %rsp, worker_rsp(%rip)
	jmp gate_resume

symbol gate_stop
	mov worker_rsp(%rip), %rsp
	.irp register, rax, r15, r14, r13, r12, rbp, rbx
	pop %\register
	.endr
	mov %rdi, %rax
	ret

symbol gate_run_function
	mov worker_rsp(%rip), %rsp
	cld
	call *%rdi
	mov %rax, %rdi
	call gate_follow
	jmp gate_resume

symbol gate_call
	take_frame
	call gate_dispatch

symbol gate_resume
	mov worker_rsp(%rip), %rsp
	pushq FRAME(flags)
	mov FRAME(rax), %rax
	mov FRAME(rbx), %rbx
	mov FRAME(rcx), %rcx
	mov FRAME(rdx), %rdx
	mov FRAME(rsi), %rsi
	mov FRAME(rdi), %rdi
	mov FRAME(rbp), %rbp
	mov FRAME(r8), %r8
	mov FRAME(r9), %r9
	mov FRAME(r10), %r10
	mov FRAME(r11), %r11
	mov FRAME(r12), %r12
	mov FRAME(r13), %r13
	mov FRAME(r14), %r14
	mov FRAME(r15), %r15
	popfq
	mov FRAME(rsp), %rsp
	movb $0, gate_is_inside(%rip)
symbol gate_resume_jump
	jmp *FRAME(rip)

	// The handler of a SIGPIPE from the call may unwind through here.
symbol gate_direct_call
	.cfi_startproc
	.cfi_def_cfa rsp, 0
	.cfi_register rip, rcx
	lea -RED_ZONE(%rsp), %rsp
	.cfi_adjust_cfa_offset RED_ZONE
	push %rcx
	.cfi_adjust_cfa_offset 8
	.cfi_rel_offset rip, 0
	syscall
	pop %rcx
	.cfi_adjust_cfa_offset -8
	.cfi_register rip, rcx
	lea RED_ZONE(%rsp), %rsp
	.cfi_adjust_cfa_offset -RED_ZONE
	jmp *%rcx
	.cfi_endproc

symbol gate_signal_return
	mov $SYS_rt_sigreturn, %eax
	syscall

symbol host_copy
	.cfi_startproc
	mov %rdx, %rcx
symbol gate_copy_instruction
	rep movsb
symbol gate_copy_end
	mov %rcx, %rax
	ret
	.cfi_endproc

	.section .note.GNU-stack, "", @progbits
