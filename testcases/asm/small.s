	.file	"small.cc"
	.macro	leave_with value
	movl	$\value, %eax
	ret
	.endm

	.text
	.globl	_ZN5shape4areaEii
	.type	_ZN5shape4areaEii, @function
_ZN5shape4areaEii:
	.cfi_startproc
	testl	%edi, %edi
	js	1f
	imull	%esi, %edi
	addl	%edi, total(%rip)
	leaq	message(%rip), %rdi
	jmp	puts@PLT
1:	leave_with 7
	.cfi_endproc
	.size	_ZN5shape4areaEii, . - _ZN5shape4areaEii

	.section .rodata
message:
	.string	"area"

	.data
	.weak	table
table:	.quad	message, 3 * 4

	.comm	total, 4, 4
