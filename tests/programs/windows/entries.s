# What perfsym goes by in the 32-bit ntdll.dll of Wine 9 and later. It is never run.
	.text
	.globl	_KiUserApcDispatcher, _KiUserExceptionDispatcher, _KiUserCallbackDispatcher
	.globl	_handler, _in_apc, _in_exception, _in_callback, _interrupted, _in_caller

_handler:
	.cfi_startproc
	ret
	.cfi_endproc

	.p2align 6
_KiUserApcDispatcher:
	lea	0x14(%esp), %ebx
	pop	%eax
	call	*%eax
_in_apc:
	int3

	.p2align 6
_KiUserExceptionDispatcher:
	push	4(%esp)
	push	4(%esp)
	call	_handler
_in_exception:
	int3

	.p2align 6
_KiUserCallbackDispatcher:
	.cfi_startproc
	call	*%eax
_in_callback:
	int3
	.cfi_endproc

_interrupted:
	.cfi_startproc
	ret
	.cfi_endproc

# It goes by its frame pointer, which a callback loses.
caller:	.cfi_startproc
	push	%ebp
	mov	%esp, %ebp
	.cfi_def_cfa %ebp, 8
	call	_interrupted
_in_caller:
	leave
	ret
	.cfi_endproc

	.globl	_in_start
start:	.cfi_startproc
	.cfi_undefined %eip
	call	caller
_in_start:
	int3
	.cfi_endproc
