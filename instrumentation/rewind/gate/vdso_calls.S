// See vdso.h. These run as the target's code, and take the vDSO's arguments.
#include <asm/errno.h>
#include <sys/syscall.h>

	.macro symbol name
	.globl \name
	.hidden \name
	.type \name, @function
\name:
	.endm

	.text
	.cfi_startproc
symbol vdso_clock_gettime
	mov $SYS_clock_gettime, %eax
	jmp 1f

symbol vdso_clock_getres
	mov $SYS_clock_getres, %eax
	jmp 1f

symbol vdso_gettimeofday
	mov $SYS_gettimeofday, %eax
	jmp 1f

symbol vdso_time
	mov $SYS_time, %eax
	jmp 1f

	// A state of this length asks how to set one up.
symbol vdso_getrandom
	mov $-ENOSYS, %rax
	cmp $-1, %r8
	je vdso_return
	mov $SYS_getrandom, %eax
1:	lea vdso_return(%rip), %rcx
	jmp gate_call

symbol vdso_return
	ret
	.cfi_endproc

	.section .note.GNU-stack, "", @progbits
