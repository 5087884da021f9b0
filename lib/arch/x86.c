#include "arch/x86.h"

#include "arch/arch.h"

/* As instructions number them. */
enum {
	AX,
	CX,
	DX,
	BX,
	SP,
	BP,
	SI,
	DI
};

enum {
	REX_B = 1,
	REX_X = 2,
	REX_R = 4,
	REX_W = 8,
};

#define DIRECT_CALL_SIZE 5
#define LONGEST_INDIRECT_CALL 7 /* without prefixes */
#define CLEARING_REACH 32

/* An instruction up to its opcode. */
struct opcode {
	struct cursor rest;
	uint8_t code, rex, word_size;
	bool is_whole_word; /* its operands are */
};

/* The registers go by their DWARF numbers. */
struct operands {
	uint8_t extension; /* of the opcode, where it has no `reg` */
	uint8_t reg;
	uint8_t rm;   /* REGISTER_UNUSED if the operand is in memory */
	uint8_t base; /* of that memory; REGISTER_UNUSED unless `offset` is all that is added */
	int32_t offset;
	bool is_global; /* it has neither a base nor an index */
};

static uint8_t dwarf_number(const struct opcode *opcode, uint32_t number, uint8_t rex_bit)
{
	static const uint8_t wide[] = {
		[AX] = 0, [DX] = 1, [CX] = 2, [BX] = 3, [SI] = 4, [DI] = 5, [BP] = 6, [SP] = 7
	};

	if (opcode->rex & rex_bit)
		return (uint8_t)(8 + number);
	return opcode->word_size == 8 ? wide[number] : (uint8_t)number;
}

static uint8_t sp_of(const struct opcode *opcode)
{
	return dwarf_number(opcode, SP, 0);
}

static uint8_t fp_of(const struct opcode *opcode)
{
	return dwarf_number(opcode, BP, 0);
}

static bool is_prefix(uint8_t byte)
{
	return byte == 0x66 || byte == 0xf2 || byte == 0xf3 || byte == 0x2e || byte == 0x3e;
}

static struct opcode read_opcode(struct cursor code, uint8_t word_size)
{
	struct opcode opcode = { .word_size = word_size };
	bool is_narrowed = false;

	for (opcode.code = cursor_u8(&code); is_prefix(opcode.code); opcode.code = cursor_u8(&code))
		is_narrowed |= opcode.code == 0x66;
	if (word_size == 8 && (opcode.code & 0xf0) == 0x40) {
		opcode.rex = opcode.code;
		opcode.code = cursor_u8(&code);
	}
	opcode.is_whole_word = word_size == 8 ? opcode.rex & REX_W : !is_narrowed;
	opcode.rest = code;
	return opcode;
}

static int32_t read_immediate(struct opcode *opcode, bool is_short)
{
	return (int32_t)cursor_sint(&opcode->rest, is_short ? 1 : 4);
}

static struct operands read_operands(struct opcode *opcode)
{
	uint8_t byte = cursor_u8(&opcode->rest), mode = byte >> 6, rm = byte & 7;
	struct operands operands = { .extension = byte >> 3 & 7,
				     .reg = dwarf_number(opcode, byte >> 3 & 7, REX_R),
				     .rm = mode == 3 ? dwarf_number(opcode, rm, REX_B)
						     : REGISTER_UNUSED,
				     .base = REGISTER_UNUSED };
	bool has_index = false;

	if (mode == 3)
		return operands;
	if (rm == SP) {
		uint8_t scaled = cursor_u8(&opcode->rest);

		has_index = (scaled >> 3 & 7) != SP || (opcode->rex & REX_X);
		rm = scaled & 7;
	}

	bool has_base = mode || rm != BP;
	if (mode || !has_base)
		operands.offset = read_immediate(opcode, mode == 1);
	if (has_base && !has_index)
		operands.base = dwarf_number(opcode, rm, REX_B);
	operands.is_global = !has_base && !has_index;
	return operands;
}

static struct instruction of_kind(enum instruction_kind kind)
{
	return (struct instruction){ .kind = kind, .through = REGISTER_UNUSED };
}

static struct instruction with_effects(struct effect first, struct effect second)
{
	return (struct instruction){ .kind = INSTRUCTION_PLAIN, .effects = { first, second } };
}

static struct instruction with_effect(enum effect_kind kind, uint8_t reg, uint8_t base,
				      int32_t offset)
{
	return with_effects((struct effect){ (uint8_t)kind, reg, base, offset },
			    (struct effect){ 0 });
}

static struct instruction clobbers(uint8_t reg)
{
	return with_effect(EFFECT_CLOBBER, reg, 0, 0);
}

static struct instruction pushes(const struct opcode *opcode, uint8_t reg)
{
	return with_effects((struct effect){ EFFECT_STORE, reg, sp_of(opcode), -opcode->word_size },
			    effect_add(sp_of(opcode), -opcode->word_size));
}

static struct instruction pops(const struct opcode *opcode, uint8_t reg)
{
	return with_effects(effect_add(sp_of(opcode), opcode->word_size),
			    (struct effect){ EFFECT_LOAD, reg, sp_of(opcode), -opcode->word_size });
}

static struct instruction leaves(const struct opcode *opcode)
{
	return with_effects(
		(struct effect){ EFFECT_SET, sp_of(opcode), fp_of(opcode), opcode->word_size },
		(struct effect){ EFFECT_LOAD, fp_of(opcode), fp_of(opcode), 0 });
}

/* Its target is relative to its end, which the caller adds. */
static struct instruction leads_to(enum instruction_kind kind, struct opcode *opcode, bool is_short)
{
	return (struct instruction){ .kind = kind,
				     .target =
					     (uint64_t)(int64_t)read_immediate(opcode, is_short) };
}

/* mov and lea. */
static struct instruction decode_move(struct opcode *opcode)
{
	struct operands operands = read_operands(opcode);
	bool is_to_rm = opcode->code == 0x89, is_lea = opcode->code == 0x8d;
	uint8_t to = is_to_rm ? operands.rm : operands.reg;

	if (!opcode->is_whole_word)
		return clobbers(to);
	if (operands.rm != REGISTER_UNUSED)
		return with_effect(EFFECT_SET, to, is_to_rm ? operands.reg : operands.rm, 0);
	return with_effect(is_to_rm ? EFFECT_STORE
			   : is_lea ? EFFECT_SET
				    : EFFECT_LOAD,
			   operands.reg, operands.base, operands.offset);
}

static struct instruction decode_exchange(struct opcode *opcode)
{
	struct operands operands = read_operands(opcode);

	return with_effects((struct effect){ .kind = EFFECT_CLOBBER, .reg = operands.reg },
			    (struct effect){ .kind = EFFECT_CLOBBER, .reg = operands.rm });
}

/* add, or, adc, sbb, and, sub, xor and cmp, in this order, with a constant. */
static struct instruction decode_arithmetic(struct opcode *opcode)
{
	struct operands operands = read_operands(opcode);

	if (operands.extension == 7)
		return of_kind(INSTRUCTION_PLAIN);
	if ((operands.extension != 0 && operands.extension != 5) || !opcode->is_whole_word)
		return clobbers(operands.rm);

	uint32_t amount = (uint32_t)read_immediate(opcode, opcode->code == 0x83);
	return with_effect(EFFECT_SET, operands.rm, operands.rm,
			   (int32_t)(operands.extension ? -amount : amount));
}

/* A jump through the GOT is a tail call; any other may be through a table. */
static struct instruction decode_indirect(struct opcode *opcode)
{
	struct operands operands = read_operands(opcode);
	struct instruction jump =
		of_kind(operands.is_global ? INSTRUCTION_RETURN : INSTRUCTION_COMPUTED_JUMP);

	jump.through = operands.rm;
	jump.is_jump = true;
	switch (operands.extension) {
	case 2:
		return of_kind(INSTRUCTION_CALL);
	case 4:
		return jump;
	case 6:
		return pushes(opcode, operands.rm);
	default:
		return operands.extension < 2 ? clobbers(operands.rm)
					      : of_kind(INSTRUCTION_DEAD_END);
	}
}

/* 32-bit code learns its own address by calling the next instruction. */
static struct instruction decode_call(struct opcode *opcode)
{
	struct instruction call = leads_to(INSTRUCTION_CALL, opcode, false);

	return call.target ? call : pushes(opcode, REGISTER_UNUSED);
}

static struct instruction decode_long(struct opcode *opcode)
{
	uint8_t second = cursor_u8(&opcode->rest);

	if ((second & 0xf0) == 0x80)
		return leads_to(INSTRUCTION_BRANCH, opcode, false);
	if (second == 0x1e || second == 0x1f) /* endbr, nop */
		return of_kind(INSTRUCTION_PADDING);
	return of_kind(second == 0x0b ? INSTRUCTION_DEAD_END : INSTRUCTION_PLAIN); /* ud2 */
}

/* Those that stay in line. */
static struct instruction decode_plain(struct opcode *opcode)
{
	uint8_t code = opcode->code, reg = dwarf_number(opcode, code & 7, REX_B);

	switch (code) {
	case 0x50 ... 0x57:
		return pushes(opcode, reg);
	case 0x68:
	case 0x6a:
	case 0x9c:
		return pushes(opcode, REGISTER_UNUSED);
	case 0x58 ... 0x5f:
		return pops(opcode, reg);
	case 0x8f:
	case 0x9d:
		return pops(opcode, REGISTER_UNUSED);
	case 0x60:
	case 0x61: /* pusha and popa */
		return with_effect(EFFECT_SET, sp_of(opcode), sp_of(opcode),
				   code == 0x60 ? -32 : 32);
	case 0x81:
	case 0x83:
		return decode_arithmetic(opcode);
	case 0x87:
		return decode_exchange(opcode);
	case 0x89:
	case 0x8b:
	case 0x8d:
		return decode_move(opcode);
	case 0x90:
		return of_kind(INSTRUCTION_PADDING);
	case 0xb8 ... 0xbf:
		return clobbers(reg);
	case 0xc8: /* enter */
		return clobbers(sp_of(opcode));
	case 0xc9:
		return leaves(opcode);
	default:
		break;
	}
	if (code >= 0x38 || (code & 5) != 1)
		return of_kind(INSTRUCTION_PLAIN);

	struct operands operands = read_operands(opcode); /* arithmetic on two words */
	return clobbers(code & 2 ? operands.reg : operands.rm);
}

static struct instruction decode_opcode(struct opcode *opcode)
{
	switch (opcode->code) {
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
		return leads_to(INSTRUCTION_BRANCH, opcode, true);
	case 0xe9:
	case 0xeb:
		return leads_to(INSTRUCTION_JUMP, opcode, opcode->code == 0xeb);
	case 0xc2:
		return (struct instruction){ .kind = INSTRUCTION_RETURN,
					     .popped = cursor_u16(&opcode->rest) };
	case 0xc3:
		return of_kind(INSTRUCTION_RETURN);
	case 0xcc:
	case 0xf4: /* int3, hlt */
		return of_kind(INSTRUCTION_DEAD_END);
	case 0xe8:
		return decode_call(opcode);
	case 0xff:
		return decode_indirect(opcode);
	case 0x0f:
		return decode_long(opcode);
	default:
		return decode_plain(opcode);
	}
}

static enum frame_hint hint_of(const struct opcode *opcode, const struct instruction *instruction)
{
	uint8_t sp = sp_of(opcode), fp = fp_of(opcode);

	for (const struct effect *effect = instruction->effects;
	     effect < instruction->effects + MAX_EFFECTS && effect->kind; effect++) {
		bool is_set_from_sp = effect->kind == EFFECT_SET && effect->base == sp;

		if (effect->reg == fp && is_set_from_sp)
			return HINT_ENTERS_FRAME;
		if ((effect->reg == fp && effect->kind == EFFECT_LOAD && effect->base == sp) ||
		    (effect->reg == sp && effect->kind != EFFECT_STORE && !is_set_from_sp))
			return HINT_NEEDS_FRAME;
	}
	return HINT_NONE;
}

/* How gcc realigns the stack. Until it starts to, the stack is as at a return. */
static const struct realignment {
	const char *start, *align, *copy, *end;
} realignment64 = {
	"\x4c\x8d\x54\x24\x08\x48\x83\xe4", /* lea 8(%rsp),%r10; and $N,%rsp */
	"\x48\x83\xe4",
	"\x41\xff\x72\xf8", /* push -8(%r10) */
	"\x49\x8d\x62\xf8", /* lea -8(%r10),%rsp */
}, realignment32 = { "\x8d\x4c\x24\x04\x83\xe4", "\x83\xe4", "\xff\x71\xfc", "\x8d\x61\xfc" };

static bool comes_next(struct cursor code, const char *bytes)
{
	return accept_opcode(&code, bytes);
}

/* The compiler may put other work between the two. */
static bool is_alignment_before_copy(struct cursor code, const struct realignment *realignment)
{
	return accept_opcode(&code, realignment->align) &&
	       memmem(code.position, (size_t)min_u64(code.left, 16), realignment->copy,
		      strlen(realignment->copy));
}

static enum frame_hint realignment_hint(struct cursor code, uint8_t word_size)
{
	const struct realignment *realignment = word_size == 8 ? &realignment64 : &realignment32;

	if (comes_next(code, realignment->start))
		return HINT_NO_FRAME;
	return comes_next(code, realignment->copy) || comes_next(code, realignment->end) ||
			       is_alignment_before_copy(code, realignment)
		       ? HINT_REALIGNS
		       : HINT_NONE;
}

struct instruction x86_decode(struct cursor code, uint64_t offset, uint8_t word_size)
{
	size_t size = code.left;

	code.big_endian = false;
	cursor_skip(&code, offset);

	struct opcode opcode = read_opcode(code, word_size);
	struct instruction instruction = decode_opcode(&opcode);
	if (!cursor_ok(&opcode.rest))
		return of_kind(INSTRUCTION_DEAD_END);
	instruction.target = instruction.kind == INSTRUCTION_CALL && opcode.code != 0xe8
				     ? 0
				     : instruction.target + (size - opcode.rest.left);
	if (instruction.kind == INSTRUCTION_BRANCH || instruction.kind == INSTRUCTION_JUMP)
		instruction.size = (uint8_t)(code.left - opcode.rest.left);
	instruction.hint = realignment_hint(code, word_size);
	if (!instruction.hint)
		instruction.hint = hint_of(&opcode, &instruction);
	return instruction;
}

/* Whether `code` holds just a call through a register or memory. */
static bool is_indirect_call(struct cursor code)
{
	struct opcode opcode = { .code = cursor_u8(&code), .word_size = 4 };

	opcode.rest = code;
	return opcode.code == 0xff && read_operands(&opcode).extension == 2 &&
	       cursor_ok(&opcode.rest) && !opcode.rest.left;
}

struct call x86_call_before(struct span code, uint64_t offset)
{
	struct cursor direct = cursor_at(code, offset - DIRECT_CALL_SIZE, false);
	struct cursor planted = cursor_at(code, offset - 1, false);
	bool has_opcode = cursor_u8(&direct) == 0xe8;
	int32_t distance = cursor_s32(&direct);

	if (has_opcode && cursor_ok(&direct) && offset + (uint64_t)(int64_t)distance < code.size)
		return (struct call){ CALL_DIRECT, distance };
	for (uint64_t size = 2; size <= LONGEST_INDIRECT_CALL; size++) {
		struct cursor before = cursor_at(code, offset - size, false);

		if (is_indirect_call(cursor_slice(&before, size)))
			return (struct call){ CALL_INDIRECT, 0 };
	}
	/* A call may leave the segment; and Go's stacks end just after a nop that no call made. */
	return (struct call){ has_opcode || accept_opcode(&planted, "\x90\xe8") ? CALL_INDIRECT
										: CALL_NONE,
			      0 };
}

/* xor %ebp,%ebp */
bool x86_follows_clearing(struct span code, uint64_t offset)
{
	uint64_t reach = min_u64(offset, CLEARING_REACH);
	struct cursor from = cursor_at(code, offset - reach, false);
	struct span before = cursor_span(&from, reach);

	return before.size && memmem(before.data, before.size, "\x31\xed", 2);
}
