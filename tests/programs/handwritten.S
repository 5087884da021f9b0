/* x86-64 routines without unwind tables, in the styles of people who write them by hand. */
#define FUNCTION(name) .globl name; .type name, @function; name:
#define END(name) .size name, . - name

	.text

/* The frame pointer is one more register. */
FUNCTION(counts_in_rbp)
	push	%rbx
	push	%rbp
	push	%r12
	mov	%rdi, %rbp
1:	imul	%rbp, %rbx
	dec	%rbp
	jnz	1b
	pop	%r12
	pop	%rbp
	pop	%rbx
	ret
END(counts_in_rbp)

/* No way from its first case to its return shows without the value of a register. */
FUNCTION(dispatches)
	push	%rbx
	sub	$24, %rsp
	lea	1f(%rip), %rbx
	jmp	*%rbx
1:	imul	%rdi, %rax
	lea	2f(%rip), %rcx
	dec	%rdi
	cmovz	%rcx, %rbx
	jmp	*%rbx
2:	add	$24, %rsp
	pop	%rbx
	ret
END(dispatches)

FUNCTION(realigns)
	mov	%rsp, %rax
	sub	$200, %rsp
	and	$-64, %rsp
	mov	%rax, 64(%rsp)
1:	imul	%rdi, %rax
	dec	%rdi
	jnz	1b
	mov	64(%rsp), %rsp
	ret
END(realigns)

FUNCTION(returns_by_jump)
	pushfq
1:	imul	%rdi, %rax
	dec	%rdi
	jnz	1b
	popfq
	pop	%rcx
	jmp	*%rcx
END(returns_by_jump)

FUNCTION(jumps_on)
	push	%rdi
1:	imul	%rdi, %rax
	dec	%rdi
	jnz	1b
	pop	%rdi
	jmp	counts_in_rbp
END(jumps_on)

/* Its caller's frame is found only if this one gives back the frame pointer. */
FUNCTION(calls_back)
	push	%rbp
	xor	%ebp, %ebp
	call	callback
	pop	%rbp
	ret
END(calls_back)

	.section .note.GNU-stack, "", @progbits
