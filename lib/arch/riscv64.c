#include <elf.h>

#include "arch/arch.h"

enum {
	ZERO = 0,
	RA = 1,
	SP = 2,
	T1 = 6,
	S0 = 8,
	A0 = 10,
	T3 = 28
};

enum opcode {
	OP_LOAD = 0x03,
	OP_IMMEDIATE = 0x13,
	OP_AUIPC = 0x17,
	OP_IMMEDIATE_32 = 0x1b,
	OP_STORE = 0x23,
	OP_REGISTER = 0x33,
	OP_LUI = 0x37,
	OP_REGISTER_32 = 0x3b,
	OP_BRANCH = 0x63,
	OP_JALR = 0x67,
	OP_JAL = 0x6f,
};

#define FULL_SIZE 4
#define COMPRESSED_SIZE 2
#define DOUBLEWORD 3 /* the width of ld and sd */
#define EBREAK 0x00100073
#define PLT_ENTRY_SIZE 16
#define SIGNAL_CONTEXT 304

/* clang-format off */
static const uint8_t registers[] = {
	REGISTER_PC, RA, SP, 3, 4, 5, T1, 7, S0, 9, A0, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22,
	23, 24, 25, 26, 27, T3, 29, 30, 31,
};

static const struct signal_trampoline trampolines[] = {
	/* li a7, 139; ecall */
	{ "\x93\x08\xb0\x08\x73\x00\x00\x00", 8, SIGNAL_CONTEXT, false,
	  { registers, ARRAY_SIZE(registers) } },
	{ 0 },
};
/* clang-format on */

/* A compressed instruction is in the low half. 0 past the end. */
static uint32_t word_at(struct cursor code, uint64_t offset)
{
	code.big_endian = false;
	cursor_skip(&code, offset);

	uint32_t low = cursor_u16(&code);
	return (low & 3) == 3 ? (uint32_t)cursor_u16(&code) << 16 | low : low;
}

/* Immediates are scattered: `places` says for each bit of `word` from `top` down where it goes. */
static uint32_t gather(uint32_t word, uint32_t top, const char *places)
{
	uint32_t value = 0;

	for (; *places; places++, top--) {
		if (*places != '.')
			value |= bits_of(word, top, 1)
				 << (*places <= '9' ? *places - '0' : *places - 'a' + 10);
	}
	return value;
}

/* The same where the first is the sign. */
static int32_t gather_signed(uint32_t word, uint32_t top, const char *places)
{
	return (int32_t)gather(word, top, places) -
	       2 * (int32_t)gather(word & (uint32_t)BIT(top), top, places);
}

static struct instruction with_effect(enum effect_kind kind, uint32_t reg, uint32_t base,
				      int32_t offset)
{
	struct instruction instruction = { .kind = INSTRUCTION_PLAIN };

	if (reg == ZERO)
		return instruction;
	if (base == ZERO && kind != EFFECT_STORE)
		kind = EFFECT_CLOBBER;
	instruction.effects[0] =
		(struct effect){ (uint8_t)kind, (uint8_t)reg, (uint8_t)base, offset };
	if (kind == EFFECT_SET && reg == S0 && base == SP)
		instruction.hint = HINT_ENTERS_FRAME;
	else if ((kind == EFFECT_SET && reg == SP && base != SP) ||
		 (kind == EFFECT_LOAD && reg == RA && base == SP))
		instruction.hint = HINT_NEEDS_FRAME;
	return instruction;
}

static struct instruction clobbering(uint32_t reg)
{
	return with_effect(EFFECT_CLOBBER, reg, ZERO, 0);
}

static struct instruction leading_to(enum instruction_kind kind, uint64_t offset, int32_t distance)
{
	return (struct instruction){ .kind = kind, .target = offset + (uint64_t)(int64_t)distance };
}

/* Tail calls go through t1, and the PLT through t3. */
static struct instruction register_jump(uint32_t link, uint32_t through)
{
	struct instruction instruction = { .through = (uint8_t)through };

	if (link == RA)
		instruction.kind = INSTRUCTION_CALL;
	else if (through == RA || through == T1 || (through == T3 && link == T1))
		instruction.kind = INSTRUCTION_RETURN;
	else if (link == ZERO)
		instruction.kind = INSTRUCTION_COMPUTED_JUMP;
	return instruction;
}

static struct instruction decode_full(uint32_t word, uint64_t offset)
{
	uint32_t to = bits_of(word, 7, 5), from = bits_of(word, 15, 5),
		 function = bits_of(word, 12, 3);
	int32_t immediate = signed_bits_of(word, 20, 12);

	switch (word & 0x7f) {
	case OP_JAL: /* With another link register it calls code that builds the caller's frame. */
		return leading_to(to == RA     ? INSTRUCTION_CALL
				  : to == ZERO ? INSTRUCTION_JUMP
					       : INSTRUCTION_DEAD_END,
				  offset, gather_signed(word, 31, "ka987654321bjihgfedc"));
	case OP_JALR:
		return register_jump(to, from);
	case OP_BRANCH:
		return leading_to(INSTRUCTION_BRANCH, offset,
				  gather_signed(word, 31, "ca98765.............4321b"));
	case OP_LOAD:
		return function == DOUBLEWORD ? with_effect(EFFECT_LOAD, to, from, immediate)
					      : clobbering(to);
	case OP_STORE:
		return with_effect(EFFECT_STORE,
				   function == DOUBLEWORD ? bits_of(word, 20, 5) : ZERO, from,
				   (immediate & ~31) | (int32_t)to);
	case OP_IMMEDIATE:
		return function ? clobbering(to) : with_effect(EFFECT_SET, to, from, immediate);
	case OP_AUIPC:
	case OP_IMMEDIATE_32:
	case OP_REGISTER:
	case OP_LUI:
	case OP_REGISTER_32:
		return clobbering(to);
	default:
		return (struct instruction){ .kind = word == EBREAK ? INSTRUCTION_DEAD_END
								    : INSTRUCTION_PLAIN };
	}
}

/* c.jr, c.jalr, c.mv, c.add and c.ebreak. */
static struct instruction decode_register_pair(uint32_t word)
{
	uint32_t first = bits_of(word, 7, 5), second = bits_of(word, 2, 5);
	bool is_other_form = bits_of(word, 12, 1);

	if (second)
		return is_other_form ? clobbering(first)
				     : with_effect(EFFECT_SET, first, second, 0);
	return first ? register_jump(is_other_form ? RA : ZERO, first) : (struct instruction){ 0 };
}

static struct instruction decode_compressed(uint32_t word, uint64_t offset)
{
	uint32_t reg = bits_of(word, 7, 5), low = 8 + bits_of(word, 2, 3),
		 base = 8 + bits_of(word, 7, 3);

	switch (word & 0xe003) {
	case 0x0000: /* c.addi4spn */
		return word ? with_effect(EFFECT_SET, low, SP,
					  (int32_t)gather(word, 12, "54987623"))
			    : (struct instruction){ 0 };
	case 0x6000: /* c.ld */
		return with_effect(EFFECT_LOAD, low, base, (int32_t)gather(word, 12, "543...76"));
	case 0xe000: /* c.sd */
		return with_effect(EFFECT_STORE, low, base, (int32_t)gather(word, 12, "543...76"));
	case 0x0001: /* c.addi */
		return with_effect(EFFECT_SET, reg, reg, gather_signed(word, 12, "5.....43210"));
	case 0x6001: /* c.addi16sp, c.lui */
		return reg == SP ? with_effect(EFFECT_SET, SP, SP,
					       gather_signed(word, 12, "9.....46875"))
				 : clobbering(reg);
	case 0xa001: /* c.j */
		return leading_to(INSTRUCTION_JUMP, offset, gather_signed(word, 12, "b498a673215"));
	case 0xc001: /* c.beqz */
	case 0xe001: /* c.bnez */
		return leading_to(INSTRUCTION_BRANCH, offset,
				  gather_signed(word, 12, "843...76215"));
	case 0x6002: /* c.ldsp */
		return with_effect(EFFECT_LOAD, reg, SP, (int32_t)gather(word, 12, "5.....43876"));
	case 0xe002: /* c.sdsp */
		return with_effect(EFFECT_STORE, bits_of(word, 2, 5), SP,
				   (int32_t)gather(word, 12, "543876"));
	case 0x8002:
		return decode_register_pair(word);
	case 0x4000: /* c.lw */
		return clobbering(low);
	case 0x8001: /* arithmetic */
		return clobbering(base);
	default: /* The others write to `reg`, but for stores and floating point. */
		return clobbering((word & 0x8000) || (word & 0xe001) == 0x2000 ? ZERO : reg);
	}
}

static struct instruction decode(struct cursor code, uint64_t offset)
{
	uint32_t word = word_at(code, offset);
	bool is_full = (word & 3) == 3;
	struct instruction instruction =
		is_full ? decode_full(word, offset) : decode_compressed(word, offset);

	instruction.size = is_full ? FULL_SIZE : COMPRESSED_SIZE;
	return instruction;
}

/* What auipc and the instruction after it add to the address of the first. */
static uint64_t distance_of_pair(uint32_t auipc, uint32_t next)
{
	return (uint64_t)((int64_t)(int32_t)(auipc & 0xfffff000) + signed_bits_of(next, 20, 12));
}

static bool is_auipc_for(uint32_t auipc, uint32_t next)
{
	return (auipc & 0x7f) == OP_AUIPC && bits_of(auipc, 7, 5) == bits_of(next, 15, 5);
}

static struct call call_before(struct span bytes, uint64_t offset)
{
	struct cursor code = cursor_over(bytes, false);
	struct instruction full = decode(code, offset - FULL_SIZE),
			   compressed = decode(code, offset - COMPRESSED_SIZE);
	uint64_t pair = offset - FULL_SIZE - FULL_SIZE;
	uint32_t first = word_at(code, pair), second = word_at(code, offset - FULL_SIZE);

	if (offset % COMPRESSED_SIZE)
		return (struct call){ CALL_NONE, 0 };
	if (full.kind != INSTRUCTION_CALL || full.size != FULL_SIZE)
		return (struct call){ compressed.kind == INSTRUCTION_CALL &&
						      compressed.size == COMPRESSED_SIZE
					      ? CALL_INDIRECT
					      : CALL_NONE,
				      0 };
	if ((second & 0x7f) == OP_JALR && is_auipc_for(first, second))
		full.target = pair + distance_of_pair(first, second);
	if (!full.target || full.target >= bytes.size)
		return (struct call){ CALL_INDIRECT, 0 };
	return (struct call){ CALL_DIRECT, (int32_t)(full.target - offset) };
}

/* auipc t3, PAGE; ld t3, OFFSET(t3); jalr t1, t3; nop */
static struct plt_stub decode_plt(struct span bytes, uint64_t address, uint64_t got)
{
	struct cursor code = cursor_over(bytes, false);
	uint32_t auipc = word_at(code, 0), load = word_at(code, FULL_SIZE);

	(void)got;
	if (!is_auipc_for(auipc, load) || (load & 0x7f) != OP_LOAD)
		return (struct plt_stub){ .size = FULL_SIZE };
	return (struct plt_stub){ PLT_ENTRY_SIZE, address + distance_of_pair(auipc, load) };
}

const struct arch arch_riscv64 = {
	.name = "riscv64",
	.bfd_name = "riscv:rv64",
	.uname_prefixes = STRINGS("riscv64"),
	.path_hints = STRINGS("/riscv64-linux-", "/ld-linux-riscv64", "-riscv64.so"),
	.elf_machine = EM_RISCV,
	.word_size = 8,
	.default_register_mask = 0xffffffff,
	.sampled_registers = { registers, ARRAY_SIZE(registers) },
	.sp = SP,
	.fp = S0,
	.result = A0,
	.pc = REGISTER_UNUSED,
	.link = RA,
	.general_registers = BIT(32) - 1,
	.frame_chain = CHAIN_RECORD_BELOW,
	.link_in_chains = LINK_REPLACES_ENTRY,
	.irelative_relocation = R_RISCV_IRELATIVE,
	.trampolines = trampolines,
	.decode = decode,
	.has_effects = true,
	.call_before = call_before,
	.decode_plt = decode_plt,
};
