#include <elf.h>

#include "arch/arch.h"

enum {
	R2 = 2,
	FP = 11,
	LR = 14,
	SP = 15
};

#define REGISTER_SAVE_AREA 160
#define PLT_ENTRY_SIZE 32

/* clang-format off */
/* A leaf may keep general registers in the floating-point ones, which DWARF numbers out of order. */
static const uint8_t sampled_registers[] = {
	0, 1, R2, 3, 4, 5, 6, 7, 8, 9, 10, FP, 12, 13, LR, SP,
	16, 20, 17, 21, 18, 22, 19, 23, 24, 28, 25, 29, 26, 30, 27, 31,
	REGISTER_UNUSED, REGISTER_PC, /* the program status word */
};

static const uint8_t signal_context[] = {
	REGISTER_UNUSED, REGISTER_PC, 0, 1, R2, 3, 4, 5, 6, 7, 8, 9, 10, FP, 12, 13, LR, SP,
};

/* svc 173 or 119, and the illegal instruction after it. */
static const struct signal_trampoline trampolines[] = {
	{ "\x0a\xad\x00\x00", 4, 336, false, { signal_context, ARRAY_SIZE(signal_context) } },
	{ "\x0a\x77\x00\x00", 4, 168, true, { signal_context, ARRAY_SIZE(signal_context) } },
	{ 0 },
};
/* clang-format on */

/* larl %r1, SLOT; lg %r1, 0(%r1); br %r1; ... */
static struct plt_stub decode_plt(struct span bytes, uint64_t address, uint64_t got)
{
	struct cursor code = cursor_over(bytes, true);
	struct plt_stub stub = { .size = PLT_ENTRY_SIZE };

	(void)got;
	if (accept_opcode(&code, "\xc0\x10"))
		stub.got_slot = address + (uint64_t)(2 * (int64_t)cursor_s32(&code));
	return stub;
}

const struct arch arch_s390x = {
	.name = "s390x",
	.bfd_name = "s390:64-bit",
	.uname_prefixes = STRINGS("s390x"),
	.path_hints = STRINGS("/s390x-linux-"),
	.elf_machine = EM_S390,
	.word_size = 8,
	.default_register_mask = 0x3ffffffff,
	.sampled_registers = { sampled_registers, ARRAY_SIZE(sampled_registers) },
	.sp = SP,
	.fp = FP,
	.result = R2,
	.pc = REGISTER_UNUSED,
	.link = LR,
	.general_registers = BIT(SP + 1) - 1,
	.cfa_bias = REGISTER_SAVE_AREA,
	.frame_chain = CHAIN_NONE,
	.absolute32_relocation = R_390_32,
	.absolute64_relocation = R_390_64,
	.irelative_relocation = R_390_IRELATIVE,
	.trampolines = trampolines,
	.decode_plt = decode_plt,
};
