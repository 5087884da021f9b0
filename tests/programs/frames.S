/*
 * _start calls outer, which has a frame and calls leaf, which has none. It is never run: tests make
 * up samples at the labels.
 */
#define FUNCTION(name) .globl name; .type name, %function; name:
#define END(name) .size name, . - name

#if defined(__aarch64__)
FUNCTION(_start)
	.cfi_startproc
	.cfi_undefined x30
	bl outer
in_start: nop
	.cfi_endproc
END(_start)
FUNCTION(outer)
	.cfi_startproc
	hint #25 /* paciasp */
	.cfi_negate_ra_state
	stp x29, x30, [sp, #-16]!
	.cfi_def_cfa_offset 16
	.cfi_offset x29, -16
	.cfi_offset x30, -8
	mov x29, sp
	bl leaf
in_outer: ldp x29, x30, [sp], #16
	.cfi_endproc
END(outer)
FUNCTION(leaf)
	.cfi_startproc
in_leaf: ret
	.cfi_endproc
END(leaf)

#elif defined(__arm__)
	.syntax unified
	.thumb
FUNCTION(_start)
	.fnstart
	.cantunwind
	bl outer
in_start: nop
	.fnend
END(_start)
FUNCTION(outer)
	.fnstart
	.save {r4, lr}
	push {r4, lr}
	.pad #8
	sub sp, #8
	bl leaf
in_outer: add sp, #8
	pop {r4, pc}
	.fnend
END(outer)
FUNCTION(leaf)
	.fnstart
in_leaf: bx lr
	.fnend
END(leaf)
FUNCTION(__aeabi_unwind_cpp_pr0)
	nop

#elif defined(__riscv)
	.option norelax
#define ENTER addi sp, sp, -16; .cfi_def_cfa_offset 16; sd ra, 8(sp); sd s0, 0(sp); \
	.cfi_offset ra, -8; .cfi_offset s0, -16; addi s0, sp, 16; .cfi_def_cfa s0, 0
FUNCTION(_start)
	.cfi_startproc
	.cfi_undefined ra
	call outer
in_start: nop
	.cfi_endproc
END(_start)
FUNCTION(outer)
	.cfi_startproc
	ENTER
	jal middle
in_outer: nop
	.cfi_endproc
END(outer)
FUNCTION(middle) /* It has no table. */
	addi sp, sp, -32
	sd ra, 24(sp)
	jal leaf
in_middle: ld ra, 24(sp)
	addi sp, sp, 32
	ret
END(middle)
FUNCTION(leaf)
	.cfi_startproc
in_leaf: ret
	.cfi_endproc
END(leaf)
FUNCTION(top)
	.cfi_startproc
	.cfi_undefined ra
	call second
in_top: nop
	.cfi_endproc
END(top)
FUNCTION(second)
	.cfi_startproc
	ENTER
	call third
in_second: nop
	.cfi_endproc
END(second)
FUNCTION(third)
	.cfi_startproc
	ENTER
before_call: beqz a0, in_third
	call leaf
in_third: nop
	.cfi_endproc
END(third)

#elif defined(__powerpc64__)
	.abiversion 2
FUNCTION(_start)
	.cfi_startproc
	.cfi_undefined 65
	bl outer
in_start: nop
	.cfi_endproc
END(_start)
FUNCTION(outer)
	.cfi_startproc
	mflr 0
	std 0, 16(1)
	stdu 1, -32(1)
	.cfi_def_cfa_offset 32
	.cfi_offset 65, 16
	bl leaf
in_outer: nop
	bl leaf
	.cfi_endproc
END(outer)
FUNCTION(leaf)
	.cfi_startproc
in_leaf: blr
	.cfi_endproc
END(leaf)
FUNCTION(frameless) /* as those that call only the vdso */
	.cfi_startproc
	mflr 0
	std 0, 16(1)
	.cfi_offset 65, 16
	bl leaf
in_frameless: ld 0, 16(1)
	mtlr 0
	blr
	.cfi_endproc
END(frameless)

#else
FUNCTION(_start)
	.cfi_startproc
	.cfi_undefined %eip
	call outer
in_start: nop
	.cfi_endproc
END(_start)
FUNCTION(outer)
	.cfi_startproc
	push %ebx
	.cfi_def_cfa_offset 8
	call leaf
in_outer: nop
	.cfi_endproc
END(outer)
FUNCTION(leaf)
	.cfi_startproc
in_leaf: ret
	.cfi_endproc
END(leaf)
#endif
