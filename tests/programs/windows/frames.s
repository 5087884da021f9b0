# Functions with each form of x86-64 unwind information. It is never run: tests sample at its labels.
	.text
	.globl	start, framed_body, framed_pushed, framed_epilogue, framed_return, leaf, split, split_part
	.globl	split_jump, second_version, second_version_body, interrupted, tail_jump
	.globl	wide_epilogue, bare_body, handled_body, third_version_body

	.def	start; .scl 2; .type 32; .endef
	.seh_proc start
start:	push	%rbp
	.seh_pushreg %rbp
framed_pushed:
	push	%rbx
	.seh_pushreg %rbx
	sub	$0x28, %rsp
	.seh_stackalloc 0x28
	lea	0x20(%rsp), %rbp
	.seh_setframe %rbp, 0x20
	.seh_endprologue
framed_body:
	lea	8(%rbp), %rsp
framed_epilogue:
	pop	%rbx
	pop	%rbp
framed_return:
	ret
wide_epilogue:
	pop	%rbp
	vzeroupper
	ret
tail_jump:
	jmp	leaf
	.seh_endproc

leaf:	ret

split:	sub	$0x18, %rsp
split_jump:
	jmp	split_part
split_end:

second_version:
	push	%rbx
second_version_body:
	nop
	pop	%rbx
	ret
second_version_end:

split_part:
	nop
	ud2
split_part_end:

interrupted:
	nop
interrupted_end:

# Assembly with a frame: without an entry, with one that only has a handler, and with a newer one.
bare:	push	%rbx
	push	%rsi
bare_body:
	pop	%rsi
	pop	%rbx
	ret

handled:
	push	%rbx
handled_body:
	nop
	pop	%rbx
	ret

third_version:
	push	%rbx
third_version_body:
	nop
	pop	%rbx
	ret
third_version_end:

	.section .xdata, "dr"
	.p2align 2
split_info:
	.byte	1, 4, 1, 0,  4, 0x22, 0, 0		# sub $0x18
split_part_info:
	.byte	0x21, 0, 0, 0				# chained to:
	.rva	split, split_end, split_info
second_version_info:
	.byte	2, 1, 3, 0,  2, 0x16, 0, 0x06, 1, 0x30, 0, 0	# two about its epilogue, then the push
interrupted_info:
	.byte	1, 0, 1, 0,  0, 0x0a, 0, 0		# a machine frame
handled_info:
	.byte	9, 0, 0, 0
	.rva	leaf
third_version_info:
	.byte	3, 1, 1, 0,  0xff, 0xff, 0, 0

	.section .pdata, "dr"
	.rva	split, split_end, split_info
	.rva	second_version, second_version_end, second_version_info
	.rva	split_part, split_part_end, split_part_info
	.rva	interrupted, interrupted_end, interrupted_info
	.rva	handled, third_version, handled_info
	.rva	third_version, third_version_end, third_version_info
