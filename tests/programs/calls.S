/* Calls and frames for x86-64. It is never run: tests make up chains of the labels. */
#define FUNCTION(name) .globl name; .type name, @function; name: .cfi_startproc
#define END(name) .cfi_endproc; .size name, . - name

FUNCTION(_start)
	.cfi_undefined %rip
	call framed
after_direct:
	call *%rax
after_indirect:
	hlt
END(_start)

FUNCTION(framed)
	push %rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	mov %rsp, %rbp
	.cfi_def_cfa_register %rbp
	call leaf
in_framed:
	pop %rbp
	.cfi_def_cfa %rsp, 8
	ret
END(framed)

FUNCTION(leaf)
	ret
END(leaf)
