# 32-bit functions without frame pointers. It is never run: tests make up its stack.
	.text
	.globl	_inner, _inner_body, _outer, _after_inner, _after_other, _start, _after_outer

	int3
other:	retl

	.p2align 5
_inner:	.cv_fpo_proc _inner 8
	pushl	%ebp
	.cv_fpo_pushreg %ebp
	subl	$8, %esp
	.cv_fpo_stackalloc 8
	.cv_fpo_endprologue
_inner_body:
	addl	$8, %esp
	popl	%ebp
	retl	$8
	.cv_fpo_endproc

	.p2align 5
_outer:	.cv_fpo_proc _outer 4
	pushl	%ebx
	.cv_fpo_pushreg %ebx
	subl	$4, %esp
	.cv_fpo_stackalloc 4
	.cv_fpo_endprologue
	calll	other
_after_other:
	pushl	$2
	pushl	$1
	calll	_inner
_after_inner:
	addl	$4, %esp
	popl	%ebx
	retl
	.cv_fpo_endproc

	.p2align 5
_start:	pushl	$3
	calll	_outer
_after_outer:
	ud2

	.section .debug$S, "dr"
	.long	4
	.cv_fpo_data _inner
	.cv_fpo_data _outer
	.cv_stringtable
