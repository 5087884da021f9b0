/* 32-bit ARM, in both of its instruction sets. */
#include <elf.h>

#include "arch/arch.h"

enum {
	R0 = 0,
	FP = 11,
	SP = 13,
	LR = 14,
	PC = 15
};

#define THUMB_BIT 1
#define INSTRUCTION_SIZE 4
#define PC_LEAD 8 /* an instruction sees the program counter this far ahead */
#define SIGNAL_CONTEXT 32
#define RT_SIGNAL_CONTEXT 160

/* A 64-bit kernel has the program counter last, and only since Linux 5.7 in its own place too. */
/* clang-format off */
static const uint8_t registers[] = {
	0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, FP, 12, SP, LR, REGISTER_PC,
	[16 ... 31] = REGISTER_UNUSED, REGISTER_PC,
};

#define TRAMPOLINE(code, offset) { code, sizeof(code) - 1, offset, false, { registers, PC + 1 } }

/* mov r7, #119 or #173; svc #0. In A32, Thumb-2 and Thumb. */
static const struct signal_trampoline trampolines[] = {
	TRAMPOLINE("\x77\x70\xa0\xe3\x00\x00\x00\xef", SIGNAL_CONTEXT),
	TRAMPOLINE("\x4f\xf0\x77\x07\x00\xdf", SIGNAL_CONTEXT),
	TRAMPOLINE("\x77\x27\x00\xdf", SIGNAL_CONTEXT),
	TRAMPOLINE("\xad\x70\xa0\xe3\x00\x00\x00\xef", RT_SIGNAL_CONTEXT),
	TRAMPOLINE("\x4f\xf0\xad\x07\x00\xdf", RT_SIGNAL_CONTEXT),
	TRAMPOLINE("\xad\x27\x00\xdf", RT_SIGNAL_CONTEXT),
	{ 0 },
};
/* clang-format on */

/*
 * A sample does not say which instruction set ran, so this knows only a few instructions that
 * neither set is likely to mistake: those that push the link register, and those that return to it.
 */
static struct instruction decode(struct cursor code, uint64_t offset)
{
	code.big_endian = false;
	cursor_skip(&code, offset);

	uint32_t first = cursor_u16(&code), second = cursor_u16(&code);
	uint32_t word = offset % INSTRUCTION_SIZE ? 0 : second << 16 | first;
	if ((word & 0xffffc000) == 0xe92d4000 || word == 0xe52de004 || (first & 0xff00) == 0xb500 ||
	    (first == 0xe92d && (second & 0xe000) == 0x4000))
		return (struct instruction){ .hint = HINT_ENTERS_FRAME };
	if (word == 0xe12fff1e || first == 0x4770)
		return (struct instruction){ .kind = INSTRUCTION_RETURN };
	return (struct instruction){ 0 };
}

static uint32_t rotated_immediate(uint32_t word)
{
	uint64_t value = bits_of(word, 0, 8);

	return (uint32_t)((value << 32 | value) >> (2 * bits_of(word, 8, 4)));
}

/* add ip, pc, #A; add ip, ip, #B; ...; ldr pc, [ip, #C]! */
static struct plt_stub decode_plt(struct span bytes, uint64_t address, uint64_t got)
{
	struct cursor code = cursor_over(bytes, false);
	uint32_t word = cursor_u32(&code), slot = (uint32_t)address + PC_LEAD;

	(void)got;
	if (word >> 12 != 0xe28fc)
		return (struct plt_stub){ .size = INSTRUCTION_SIZE };
	do {
		slot += rotated_immediate(word);
		word = cursor_u32(&code);
	} while (word >> 12 == 0xe28cc);
	return (struct plt_stub){ (uint32_t)(bytes.size - code.left),
				  word >> 12 == 0xe5bcf ? slot + bits_of(word, 0, 12) : 0 };
}

const struct arch arch_arm = {
	.name = "arm",
	.bfd_name = "arm",
	.uname_prefixes = STRINGS("arm"),
	.path_hints = STRINGS("/arm-linux-", "-armhf.so", "/ld-linux.so.3"),
	.elf_machine = EM_ARM,
	.word_size = 4,
	.default_register_mask = 0xffff,
	.sampled_registers = { registers, ARRAY_SIZE(registers) },
	.sp = SP,
	.fp = FP,
	.result = R0,
	.pc = PC,
	.link = LR,
	.general_registers = BIT(LR + 1) - 1,
	.frame_chain = CHAIN_NONE,
	.mode_bits = THUMB_BIT,
	.irelative_relocation = R_ARM_IRELATIVE,
	.trampolines = trampolines,
	.decode = decode,
	.decode_plt = decode_plt,
};
