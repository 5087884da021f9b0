#include <elf.h>

#include "arch/arch.h"

enum {
	SP = 1,
	R3 = 3,
	R31 = 31,
	LR = 65
};

#define INSTRUCTION_SIZE 4
#define BLR 0x4e800020
#define BCTR 0x4e800420
#define RESTORE_TOC 0xe8410018 /* ld r2, 24(r1) */
#define MTCTR_R12 0x7d8903a6

/* clang-format off */
static const uint8_t sampled_registers[] = {
	0, SP, 2, R3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25,
	26, 27, 28, 29, 30, R31, REGISTER_PC,
	REGISTER_UNUSED, REGISTER_UNUSED, REGISTER_UNUSED, /* msr, orig_r3, ctr */
	REGISTER_HIGH,
};
/* clang-format on */

static uint32_t word_at(struct cursor code, uint64_t offset)
{
	cursor_skip(&code, offset);
	return cursor_u32(&code);
}

static enum instruction_kind kind_of(uint32_t word, uint32_t previous)
{
	uint32_t opcode = word >> 26;
	bool is_register_branch = (word & 0xfc0003fe) == 0x4c000020;

	if (opcode == 16 || opcode == 18 || is_register_branch) {
		if (word & 1)
			return INSTRUCTION_CALL;
		if (!is_register_branch)
			return opcode == 16 ? INSTRUCTION_BRANCH : INSTRUCTION_JUMP;
	}
	/* A function that is entered from afar expects its own address in r12. */
	if (word == BLR || (word == BCTR && previous == MTCTR_R12))
		return INSTRUCTION_RETURN;
	if (!opcode || word == BCTR)
		return INSTRUCTION_DEAD_END;
	return INSTRUCTION_PLAIN;
}

static enum frame_hint hint_of(uint32_t word)
{
	if ((word & 0xffff0003) == 0xf8210001 ||
	    (word & 0xffff07ff) == 0x7c21016a) /* stdu, stdux */
		return HINT_ENTERS_FRAME;
	return (word & 0xfc1fffff) == 0x7c0803a6 ? HINT_NEEDS_FRAME : HINT_NONE; /* mtlr */
}

static struct instruction decode(struct cursor code, uint64_t offset)
{
	uint32_t word = word_at(code, offset);
	enum instruction_kind kind = kind_of(word, word_at(code, offset - INSTRUCTION_SIZE));
	bool is_addi_to_sp = word >> 16 == 0x3821;
	int64_t words = signed_bits_of(word, 2, kind == INSTRUCTION_JUMP ? 24 : 14);

	return (struct instruction){
		.kind = kind,
		.size = INSTRUCTION_SIZE,
		.hint = hint_of(word),
		.effects = { effect_add(SP, is_addi_to_sp ? signed_bits_of(word, 0, 16) : 0) },
		.target = offset + (uint64_t)(words * INSTRUCTION_SIZE),
	};
}

/* A call to another file goes to a stub that nothing names, and then restores the TOC pointer. */
static struct call call_before(struct span bytes, uint64_t offset)
{
	struct cursor code = cursor_over(bytes, false);
	uint32_t word = word_at(code, offset - INSTRUCTION_SIZE);

	if (kind_of(__builtin_bswap32(word), 0) == INSTRUCTION_CALL &&
	    kind_of(word, 0) != INSTRUCTION_CALL)
		return (struct call){ CALL_UNKNOWN, 0 }; /* The code may be big-endian. */
	if (kind_of(word, 0) != INSTRUCTION_CALL || offset % INSTRUCTION_SIZE)
		return (struct call){ CALL_NONE, 0 };
	if ((word & 0xfc000003) != 0x48000001 || word_at(code, offset) == RESTORE_TOC)
		return (struct call){ CALL_INDIRECT, 0 };
	return (struct call){ CALL_DIRECT, (signed_bits_of(word, 2, 24) - 1) * INSTRUCTION_SIZE };
}

const struct arch arch_ppc64 = {
	.name = "ppc64",
	.bfd_name = "powerpc:common64",
	.uname_prefixes = STRINGS("ppc64"),
	.path_hints = STRINGS("/powerpc64", "/ld64.so.2"),
	.elf_machine = EM_PPC64,
	.word_size = 8,
	.default_register_mask = 0x1fffffffffff,
	.sampled_registers = { sampled_registers, ARRAY_SIZE(sampled_registers) },
	.sp = SP,
	.fp = SP,
	.result = R3,
	.pc = REGISTER_UNUSED,
	.link = REGISTER_HIGH,
	.high_column = LR,
	.general_registers = BIT(REGISTER_HIGH + 1) - 1,
	.frame_chain = CHAIN_BACK_POINTER,
	.link_in_chains = LINK_IS_INSERTED,
	.absolute32_relocation = R_PPC64_ADDR32,
	.absolute64_relocation = R_PPC64_ADDR64,
	.decode = decode,
	.call_before = call_before,
};
