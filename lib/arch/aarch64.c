#include <elf.h>

#include "arch/arch.h"

enum {
	X0 = 0,
	X16 = 16,
	X17 = 17,
	FP = 29,
	LR = 30,
	SP = 31,
	VG = 46 /* the width of SVE vectors, on which the size of a frame may depend */
};

#define INSTRUCTION_SIZE 4
#define PAGE_SIZE 4096
#define NOP 0xd503201f
#define BTI_C 0xd503245f
#define PLT_HEADER_PUSH 0xa9bf7bf0 /* stp x16, x30, [sp, #-16]! */
#define PLT_HEADER_SIZE 32

/* clang-format off */
static const uint8_t registers[] = {
	0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25,
	26, 27, 28, FP, LR, SP, REGISTER_PC,
	[33 ... VG - 1] = REGISTER_UNUSED, REGISTER_HIGH,
};

static const struct signal_trampoline trampolines[] = {
	/* mov x8, #139; svc #0 */
	{ "\x68\x11\x80\xd2\x01\x00\x00\xd4", 8, 312, false, { registers, SP + 2 } },
	{ 0 },
};
/* clang-format on */

/* Instructions are little-endian in any process. */
static uint32_t word_at(struct cursor code, uint64_t offset)
{
	code.big_endian = false;
	cursor_skip(&code, offset);
	return cursor_u32(&code);
}

static struct instruction of_kind(enum instruction_kind kind)
{
	return (struct instruction){ .kind = kind, .size = INSTRUCTION_SIZE };
}

static struct instruction leads_to(enum instruction_kind kind, uint64_t offset, int32_t words)
{
	struct instruction instruction = of_kind(kind);

	instruction.target = offset + (uint64_t)((int64_t)words * INSTRUCTION_SIZE);
	return instruction;
}

static struct instruction decode_register_branch(uint32_t word)
{
	struct instruction instruction = of_kind(INSTRUCTION_COMPUTED_JUMP);
	uint32_t operation = bits_of(word, 21, 2);

	instruction.through = (uint8_t)bits_of(word, 5, 5);
	if (operation == 1)
		instruction.kind = INSTRUCTION_CALL;
	/* These two are for tail calls. */
	else if (operation == 2 || instruction.through == X16 || instruction.through == X17)
		instruction.kind = INSTRUCTION_RETURN;
	return instruction;
}

static struct instruction with_effect(struct effect effect)
{
	struct instruction instruction = of_kind(INSTRUCTION_PLAIN);

	instruction.effects[0] = effect;
	return instruction;
}

static struct instruction decode_addition(uint32_t word)
{
	uint8_t to = (uint8_t)bits_of(word, 0, 5), from = (uint8_t)bits_of(word, 5, 5);
	int32_t amount = (int32_t)(bits_of(word, 10, 12) << (12 * bits_of(word, 22, 1)));
	struct instruction instruction = with_effect(
		(struct effect){ EFFECT_SET, to, from, bits_of(word, 30, 1) ? -amount : amount });

	if (to == FP && from == SP)
		instruction.hint = HINT_ENTERS_FRAME;
	else if (to == SP && from != SP)
		instruction.hint = HINT_NEEDS_FRAME;
	return instruction;
}

/* How a load or store finds its place. */
struct access {
	int32_t offset;
	bool is_pair, is_of_words, moves_base, moves_base_last;
};

static struct access access_of(uint32_t word)
{
	bool is_vector = bits_of(word, 26, 1);

	if (!bits_of(word, 28, 1))
		return (struct access){
			.offset = signed_bits_of(word, 15, 7) *
				  (4 << bits_of(word, is_vector ? 30 : 31, 1 + is_vector)),
			.is_pair = true,
			.is_of_words = !is_vector && word >> 30 == 2,
			.moves_base = bits_of(word, 23, 1),
			.moves_base_last = bits_of(word, 23, 2) == 1,
		};

	bool is_scaled = bits_of(word, 24, 1),
	     has_short_offset = !is_scaled && !bits_of(word, 21, 1);
	return (struct access){
		.offset = is_scaled ? 8 * (int32_t)bits_of(word, 10, 12)
				    : signed_bits_of(word, 12, 9),
		.is_of_words = !is_vector && word >> 30 == 3 && !bits_of(word, 23, 1) &&
			       (is_scaled || has_short_offset),
		.moves_base = has_short_offset && bits_of(word, 10, 1),
		.moves_base_last = has_short_offset && bits_of(word, 10, 2) == 1,
	};
}

/* A load or store of one register or of two. Among those, 31 is the zero register. */
static struct instruction decode_access(uint32_t word)
{
	struct instruction instruction = of_kind(INSTRUCTION_PLAIN);
	struct access access = access_of(word);
	uint8_t base = (uint8_t)bits_of(word, 5, 5);
	bool is_load = bits_of(word, 22, 1);
	struct effect *next = instruction.effects;

	for (uint32_t i = 0; access.is_of_words && i <= access.is_pair; i++) {
		uint8_t reg = (uint8_t)bits_of(word, 10 * i, 5);

		if (reg != SP)
			*next++ = (struct effect){ is_load ? EFFECT_LOAD : EFFECT_STORE, reg, base,
						   (access.moves_base_last ? 0 : access.offset) +
							   8 * (int32_t)i };
		if (is_load && reg == LR && base == SP)
			instruction.hint = HINT_NEEDS_FRAME;
	}
	if (access.moves_base)
		*next = effect_add(base, access.offset);
	return instruction;
}

static struct instruction decode_computation(uint32_t word)
{
	uint8_t to = (uint8_t)bits_of(word, 0, 5);

	if ((word & 0xbf800000) == 0x91000000) /* add, sub */
		return decode_addition(word);
	if ((word & 0xffe0ffe0) == 0xaa0003e0 && to != SP && bits_of(word, 16, 5) != SP) /* mov */
		return with_effect(
			(struct effect){ EFFECT_SET, to, (uint8_t)bits_of(word, 16, 5), 0 });
	/* and with a constant; add and sub with a register; addvl */
	if ((word & 0xff800000) == 0x92000000 || (word & 0xbfe00000) == 0x8b200000 ||
	    (word & 0xffa0f800) == 0x04205000)
		return with_effect((struct effect){ .kind = EFFECT_CLOBBER, .reg = to });
	return of_kind(word == NOP || word == BTI_C ? INSTRUCTION_PADDING : INSTRUCTION_PLAIN);
}

static struct instruction decode(struct cursor code, uint64_t offset)
{
	uint32_t word = word_at(code, offset);

	if (word >> 16 == 0 || (word & 0xffe0001f) == 0xd4200000) /* udf, brk */
		return (struct instruction){ 0 };
	if ((word & 0x7c000000) == 0x14000000) /* b, bl */
		return leads_to(word >> 31 ? INSTRUCTION_CALL : INSTRUCTION_JUMP, offset,
				signed_bits_of(word, 0, 26));
	if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000) /* b.cc, cbz */
		return leads_to(INSTRUCTION_BRANCH, offset, signed_bits_of(word, 5, 19));
	if ((word & 0x7e000000) == 0x36000000) /* tbz */
		return leads_to(INSTRUCTION_BRANCH, offset, signed_bits_of(word, 5, 14));
	if ((word & 0xfe9f0000) == 0xd61f0000) /* br, blr, ret */
		return decode_register_branch(word);
	if ((word & 0x2a000000) == 0x28000000) /* ldr, str, ldp, stp */
		return decode_access(word);
	return decode_computation(word);
}

static struct call call_before(struct span bytes, uint64_t offset)
{
	struct instruction call = decode(cursor_over(bytes, false), offset - INSTRUCTION_SIZE);

	if (call.kind != INSTRUCTION_CALL || offset % INSTRUCTION_SIZE)
		return (struct call){ CALL_NONE, 0 };
	if (!call.target || call.target >= bytes.size)
		return (struct call){ CALL_INDIRECT, 0 };
	return (struct call){ CALL_DIRECT, (int32_t)(call.target - offset) };
}

/* [bti c] adrp x16, PAGE; ldr x17, [x16, #OFFSET]; ...; br x17 */
static struct plt_stub decode_plt(struct span bytes, uint64_t address, uint64_t got)
{
	struct cursor code = cursor_over(bytes, false);
	uint32_t start = word_at(code, 0) == BTI_C ? INSTRUCTION_SIZE : 0;
	uint32_t adrp = word_at(code, start), load = word_at(code, start + INSTRUCTION_SIZE);
	int64_t pages = (int64_t)signed_bits_of(adrp, 5, 19) * 4 + bits_of(adrp, 29, 2);

	(void)got;
	if ((adrp & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
		return (struct plt_stub){ .size = INSTRUCTION_SIZE };

	uint32_t size = start + 4 * INSTRUCTION_SIZE;
	if (decode(code, size).kind == INSTRUCTION_RETURN) /* after authenticating the target */
		size += INSTRUCTION_SIZE;
	return (struct plt_stub){ size,
				  ((address + start) / PAGE_SIZE + (uint64_t)pages) * PAGE_SIZE +
					  8 * (uint64_t)bits_of(load, 10, 12) };
}

static uint32_t plt_stack_use(struct span section, uint64_t offset)
{
	for (uint64_t before = 0; before < offset && offset < PLT_HEADER_SIZE;
	     before += INSTRUCTION_SIZE) {
		if (word_at(cursor_over(section, false), before) == PLT_HEADER_PUSH)
			return 16;
	}
	return 0;
}

const struct arch arch_aarch64 = {
	.name = "aarch64",
	.bfd_name = "aarch64",
	.uname_prefixes = STRINGS("aarch64", "arm64"),
	.path_hints = STRINGS("/aarch64-linux-", "-aarch64.so"),
	.elf_machine = EM_AARCH64,
	.word_size = 8,
	.narrow = &arch_arm,
	.default_register_mask = 0x1ffffffff,
	.sampled_registers = { registers, ARRAY_SIZE(registers) },
	.sp = SP,
	.fp = FP,
	.result = X0,
	.pc = REGISTER_UNUSED,
	.link = LR,
	.high_column = VG,
	.constant_registers = BIT(REGISTER_HIGH),
	.general_registers = BIT(SP + 1) - 1,
	.frame_chain = CHAIN_RECORD_INSIDE,
	.address_widths = (const uint8_t[]){ 52, 48, 47, 42, 39, 36, 0 },
	.absolute32_relocation = R_AARCH64_ABS32,
	.absolute64_relocation = R_AARCH64_ABS64,
	.irelative_relocation = R_AARCH64_IRELATIVE,
	.trampolines = trampolines,
	.decode = decode,
	.has_effects = true,
	.call_before = call_before,
	.decode_plt = decode_plt,
	.plt_stack_use = plt_stack_use,
};
