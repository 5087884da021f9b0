#include <elf.h>

#include "arch/arch.h"
#include "arch/x86.h"

enum {
	RAX,
	RDX,
	RCX,
	RBX,
	RSI,
	RDI,
	RBP,
	RSP,
	R8,
	R9,
	R10,
	R11,
	R12,
	R13,
	R14,
	R15,
	RIP
};

#define PLT_ENTRY_SIZE 16
#define SHORT_PLT_ENTRY_SIZE 8
#define RETPOLINE_ENTRY_SIZE 32
#define MOLD_HEADER_SIZE 32
#define CLONE_TAIL_SIZE 10

/* clang-format off */
static const uint8_t sampled_registers[] = {
	RAX, RBX, RCX, RDX, RSI, RDI, RBP, RSP, REGISTER_PC,
	REGISTER_UNUSED, /* flags */
	REGISTER_UNUSED, REGISTER_UNUSED, REGISTER_UNUSED, /* cs, ss, ds */
	REGISTER_UNUSED, REGISTER_UNUSED, REGISTER_UNUSED, /* es, fs, gs */
	R8, R9, R10, R11, R12, R13, R14, R15,
};
/* clang-format on */

#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define BND_PREFIX "\xf2"
#define JMP_RIP_RELATIVE "\xff\x25"
#define PUSH_RIP_RELATIVE "\xff\x35"
#define PUSH_IMMEDIATE "\x68"
#define PUSH_R11 "\x41\x53"
#define LOAD_R11 "\x4c\x8b\x1d"
#define REPLACE_RETURN "\x4c\x89\x1c\x24" /* mov %r11,(%rsp) */
#define CALL "\xe8"
#define MOVE_TO_R11D "\x41\xbb"
#define NOP1 "\x90"
#define NOP2 "\x66\x90"

/*
 * Consumes `[endbr64] [mov $index, %r11d] [[bnd] jmp
 * *slot(%rip)]`, and tells whether the jump was there.
 */
static bool accept_got_jump(struct cursor *code, int32_t *displacement_ret)
{
	accept_opcode(code, ENDBR64);
	if (accept_opcode(code, MOVE_TO_R11D)) /* as mold has it */
		cursor_skip(code, 4);
	accept_opcode(code, BND_PREFIX);
	if (!accept_opcode(code, JMP_RIP_RELATIVE))
		return false;
	*displacement_ret = cursor_s32(code);
	return cursor_ok(code);
}

static struct plt_stub decode_plt(struct span bytes, uint64_t address, uint64_t got)
{
	struct cursor code = cursor_over(bytes, false);
	struct plt_stub stub = { .size = PLT_ENTRY_SIZE };
	int32_t displacement;

	(void)got;
	if (accept_opcode(&code, LOAD_R11)) /* for a retpoline */
		displacement = cursor_s32(&code);
	else if (!accept_got_jump(&code, &displacement))
		return stub;
	stub.got_slot = address + (bytes.size - code.left) + (uint64_t)(int64_t)displacement;
	if ((accept_opcode(&code, NOP2) || accept_opcode(&code, NOP1)) &&
	    bytes.size - code.left == SHORT_PLT_ENTRY_SIZE)
		stub.size = SHORT_PLT_ENTRY_SIZE;
	else if (accept_opcode(&code, CALL))
		stub.size = RETPOLINE_ENTRY_SIZE;
	return stub;
}

/* mold's entries leave their index in %r11, and its first one pushes that too. */
static bool is_in_mold_header(struct span section, uint64_t offset, uint32_t *used_ret)
{
	struct cursor code = cursor_over(section, false);

	accept_opcode(&code, ENDBR64);
	if (offset >= MOLD_HEADER_SIZE || !accept_opcode(&code, PUSH_R11))
		return false;
	*used_ret = offset >= section.size - code.left ? 8 : 0;
	accept_opcode(&code, PUSH_RIP_RELATIVE);
	cursor_skip(&code, sizeof(int32_t));
	*used_ret += offset >= section.size - code.left ? 8 : 0;
	return true;
}

/* With a retpoline, the push comes one byte into the second half of an entry. */
static bool is_second_half(struct span section, uint64_t start)
{
	struct cursor first_half = cursor_at(section, start - PLT_ENTRY_SIZE, false);

	return decode_plt(cursor_rest(&first_half), 0, 0).size == RETPOLINE_ENTRY_SIZE;
}

/* For lazy binding an entry pushes its index and jumps to the first, which pushes once more. */
static uint32_t plt_stack_use(struct span section, uint64_t offset)
{
	uint64_t start = offset - offset % PLT_ENTRY_SIZE;
	struct cursor code = cursor_at(section, start + is_second_half(section, start), false);
	bool is_first = accept_opcode(&code, PUSH_RIP_RELATIVE);
	int32_t displacement;
	uint32_t used;

	if (is_in_mold_header(section, offset, &used))
		return used;
	if (accept_opcode(&code, REPLACE_RETURN)) /* which a retpoline has called */
		return 8;
	if (!is_first) {
		accept_got_jump(&code, &displacement);
		if (!accept_opcode(&code, PUSH_IMMEDIATE))
			return 0;
	}
	cursor_skip(&code, sizeof(int32_t));
	return (is_first ? 8U : 0U) + (offset >= section.size - code.left ? 8U : 0U);
}

/* syscall; test %rax,%rax; jl error; jz new_thread; ret */
static bool is_in_clone(struct span bytes, uint64_t offset)
{
	for (uint64_t back = 0; back < CLONE_TAIL_SIZE; back++) {
		struct cursor code = cursor_at(bytes, offset - back, false);

		if (accept_opcode(&code, "\x0f\x05\x48\x85\xc0\x7c") && cursor_u8(&code) &&
		    accept_opcode(&code, "\x74\x01\xc3"))
			return true;
	}
	return false;
}

static struct instruction decode(struct cursor code, uint64_t offset)
{
	return x86_decode(code, offset, 8);
}

const struct arch arch_x86_64 = {
	.name = "x86_64",
	.bfd_name = "i386:x86-64",
	.uname_prefixes = STRINGS("x86_64", "amd64"),
	.path_hints = STRINGS("/x86_64-linux-", "-x86-64.so", "-x86_64.so"),
	.elf_machine = EM_X86_64,
	.word_size = 8,
	.default_register_mask = 0xff0fff,
	.absolute32_relocation = R_X86_64_32,
	.absolute64_relocation = R_X86_64_64,
	.narrow = &arch_i386,
	.sampled_registers = { sampled_registers, ARRAY_SIZE(sampled_registers) },
	.sp = RSP,
	.fp = RBP,
	.pc = RIP,
	.result = RAX,
	.realigning = R10,
	.link = REGISTER_UNUSED,
	.frame_chain = CHAIN_RECORD_ON_TOP,
	.general_registers = BIT(R15 + 1) - 1,
	.decode = decode,
	.has_effects = true,
	.follows_clearing = x86_follows_clearing,
	.call_before = x86_call_before,
	.decode_plt = decode_plt,
	.plt_stack_use = plt_stack_use,
	.irelative_relocation = R_X86_64_IRELATIVE,
	.is_in_clone = is_in_clone,
};
