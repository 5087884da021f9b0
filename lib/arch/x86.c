#include "arch/x86.h"

#define REGISTER_SP 4
#define REGISTER_BP 5
#define REX_R 4
#define REX_B 1
#define DIRECT_CALL_SIZE 5
#define LONGEST_INDIRECT_CALL 7 /* without prefixes */

/* An instruction up to its opcode. */
struct opcode {
	struct cursor rest;
	uint8_t code, rex;
	int32_t word_size;
};

struct operands {
	uint8_t mode, reg, rm;
};

static bool is_prefix(uint8_t byte)
{
	return byte == 0x66 || byte == 0xf2 || byte == 0xf3 || byte == 0x2e || byte == 0x3e;
}

static struct opcode read_opcode(struct cursor code, uint8_t word_size)
{
	struct opcode opcode = { .word_size = word_size };

	do {
		opcode.code = cursor_u8(&code);
	} while (is_prefix(opcode.code));
	if (word_size == 8 && (opcode.code & 0xf0) == 0x40) {
		opcode.rex = opcode.code;
		opcode.code = cursor_u8(&code);
	}
	opcode.rest = code;
	return opcode;
}

static struct operands read_operands(struct cursor *code)
{
	uint8_t byte = cursor_u8(code);

	return (struct operands){ byte >> 6, byte >> 3 & 7, byte & 7 };
}

static int32_t read_immediate(struct cursor *code, bool is_short)
{
	return is_short ? signed_bits_of(cursor_u8(code), 0, 8) : cursor_s32(code);
}

static struct instruction of_kind(enum instruction_kind kind)
{
	return (struct instruction){ .kind = kind };
}

static struct instruction moves_stack(int32_t change)
{
	return (struct instruction){ .kind = INSTRUCTION_PLAIN, .stack_change = change };
}

/* Its target is relative to its end, which the caller adds. */
static struct instruction jumps(enum instruction_kind kind, struct cursor *code, bool is_short)
{
	return (struct instruction){ .kind = kind,
				     .target = (uint64_t)(int64_t)read_immediate(code, is_short) };
}

/* mov and lea. */
static struct instruction decode_move(struct opcode *opcode)
{
	struct operands operands = read_operands(&opcode->rest);
	uint8_t reg = operands.reg | (opcode->rex & REX_R ? 8 : 0);
	uint8_t rm = operands.mode == 3 ? operands.rm | (opcode->rex & REX_B ? 8 : 0) : UINT8_MAX;
	uint8_t to = opcode->code == 0x89 ? rm : reg, from = opcode->code == 0x89 ? reg : rm;

	if (to == REGISTER_BP && from == REGISTER_SP)
		return of_kind(INSTRUCTION_ENTERS_FRAME);
	return of_kind(to == REGISTER_SP ? INSTRUCTION_NEEDS_FRAME : INSTRUCTION_PLAIN);
}

/* add, sub, and: with a constant, or with a register. */
static struct instruction decode_arithmetic(struct opcode *opcode)
{
	struct operands operands = read_operands(&opcode->rest);
	bool has_constant = opcode->code >= 0x81;

	if (operands.mode != 3 || operands.rm != REGISTER_SP || (opcode->rex & REX_B) ||
	    (has_constant && operands.reg == 7))
		return of_kind(INSTRUCTION_PLAIN);
	if (!has_constant || (operands.reg != 0 && operands.reg != 5))
		return of_kind(INSTRUCTION_NEEDS_FRAME);

	uint32_t amount = (uint32_t)read_immediate(&opcode->rest, opcode->code == 0x83);
	return moves_stack((int32_t)(operands.reg ? -amount : amount));
}

/* A jump through the GOT is a tail call; any other may be through a table. */
static struct instruction decode_indirect(struct opcode *opcode)
{
	struct operands operands = read_operands(&opcode->rest);

	if (operands.reg == 2)
		return of_kind(INSTRUCTION_CALL);
	if (operands.reg == 4)
		return of_kind(operands.mode == 0 && operands.rm == 5 ? INSTRUCTION_RETURN
								      : INSTRUCTION_DEAD_END);
	return moves_stack(operands.reg == 6 ? -opcode->word_size : 0);
}

static struct instruction decode_long(struct opcode *opcode)
{
	uint8_t second = cursor_u8(&opcode->rest);

	if ((second & 0xf0) == 0x80)
		return jumps(INSTRUCTION_BRANCH, &opcode->rest, false);
	return of_kind(second == 0x0b ? INSTRUCTION_DEAD_END : INSTRUCTION_PLAIN); /* ud2 */
}

static struct instruction decode_opcode(struct opcode *opcode)
{
	switch (opcode->code) {
	case 0x50 ... 0x57:
	case 0x68:
	case 0x6a:
	case 0x9c: /* push */
		return moves_stack(-opcode->word_size);
	case 0x58 ... 0x5f:
	case 0x8f:
	case 0x9d: /* pop */
		return opcode->code == 0x58 + REGISTER_BP && !(opcode->rex & REX_B)
			       ? of_kind(INSTRUCTION_NEEDS_FRAME)
			       : moves_stack(opcode->word_size);
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
		return jumps(INSTRUCTION_BRANCH, &opcode->rest, true);
	case 0xe9:
	case 0xeb:
		return jumps(INSTRUCTION_JUMP, &opcode->rest, opcode->code == 0xeb);
	case 0x89:
	case 0x8b:
	case 0x8d:
		return decode_move(opcode);
	case 0x01:
	case 0x21:
	case 0x29:
	case 0x81:
	case 0x83:
		return decode_arithmetic(opcode);
	case 0xc2:
	case 0xc3:
		return of_kind(INSTRUCTION_RETURN);
	case 0xc9: /* leave */
		return of_kind(INSTRUCTION_NEEDS_FRAME);
	case 0xcc:
	case 0xf4: /* int3, hlt */
		return of_kind(INSTRUCTION_DEAD_END);
	case 0xe8:
		return of_kind(INSTRUCTION_CALL);
	case 0xff:
		return decode_indirect(opcode);
	case 0x0f:
		return decode_long(opcode);
	default:
		return of_kind(INSTRUCTION_PLAIN);
	}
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

struct instruction x86_decode(struct cursor code, uint64_t offset, uint8_t word_size)
{
	const struct realignment *realignment = word_size == 8 ? &realignment64 : &realignment32;
	size_t size = code.left;

	code.big_endian = false;
	cursor_skip(&code, offset);
	if (comes_next(code, realignment->start))
		return of_kind(INSTRUCTION_RETURN);
	if (comes_next(code, realignment->copy) || comes_next(code, realignment->end) ||
	    is_alignment_before_copy(code, realignment))
		return of_kind(INSTRUCTION_REALIGNS);

	struct opcode opcode = read_opcode(code, word_size);
	struct instruction instruction = decode_opcode(&opcode);
	instruction.target += size - opcode.rest.left;
	return cursor_ok(&opcode.rest) ? instruction : of_kind(INSTRUCTION_DEAD_END);
}

/* Whether `code` holds just a call through a register or memory. */
static bool is_indirect_call(struct cursor code)
{
	uint8_t opcode = cursor_u8(&code);
	struct operands operands = read_operands(&code);
	uint8_t base = operands.mode != 3 && operands.rm == REGISTER_SP ? cursor_u8(&code) & 7
									: operands.rm;

	if (operands.mode == 2 || (operands.mode == 0 && base == REGISTER_BP))
		cursor_skip(&code, 4);
	cursor_skip(&code, operands.mode == 1);
	return opcode == 0xff && operands.reg == 2 && cursor_ok(&code) && !code.left;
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
