/*
 * What perfsym goes by in Wine's two dispatchers, for x86-64 and i386. Their CFI says that they
 * start the thread, which is what Wine's seems to. It is never run: tests make up its stack.
 */
#define FUNCTION(name) .globl name; .type name, @function; name: .cfi_startproc
#define END(name) .cfi_endproc; .size name, . - name

#ifdef __x86_64__
#define PC rip
#define SAVE_PC pop 0x70(%rcx)
#define SET_FRAME lea 0x98(%rcx), %rbp
#define RESTORE_FRAME mov 0x98(%rcx), %rbp
#define SYSTEM_CALL call *%r12
#define UNIX_CALL call *(%r10, %rdx, 8)
#else
#define PC eip
#define SAVE_PC pop 8(%ecx)
#define SET_FRAME lea 0x34(%ecx), %ebp
#define RESTORE_FRAME mov 0x34(%esp), %ebp
#define SYSTEM_CALL call *(%eax, %edx, 4)
#define UNIX_CALL call *(%eax, %edx, 4)
#endif

	.text
	.globl	in_system_call, in_unix_call, in_other_call, before_switch
	nop

FUNCTION(service)
	ret
END(service)

FUNCTION(system_calls)
	.cfi_undefined PC
	SAVE_PC
before_switch:
	SET_FRAME
	SYSTEM_CALL
in_system_call:
	RESTORE_FRAME
	ret
END(system_calls)

FUNCTION(unix_calls)
	.cfi_undefined PC
	SAVE_PC
	UNIX_CALL
in_unix_call:
	ret
END(unix_calls)

FUNCTION(no_dispatcher)
	.cfi_undefined PC
	SYSTEM_CALL
in_other_call:
	ret
END(no_dispatcher)
