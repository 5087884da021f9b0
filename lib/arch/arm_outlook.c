#include "arch/arm_outlook.h"

#include "arch/instruction.h"

#define WORD 4
#define MAX_INSTRUCTIONS 24
#define WORDS_AROUND 8
#define ALWAYS 0xe /* the condition of most A32 instructions */
#define LINK_BIT 0x4000
#define PC_BIT 0x8000
#define MOV_SP_R7 0x46bd

/* A sample does not say which instruction set ran, but the words around it do. */
static bool is_thumb(struct span code, uint64_t offset)
{
	struct cursor words =
		cursor_at(code, subtract_saturating(offset, WORD * WORDS_AROUND / 2), false);
	uint32_t seen = 0, unconditional = 0;

	for (; seen < WORDS_AROUND && words.left >= WORD; seen++)
		unconditional += cursor_u32(&words) >> 28 == ALWAYS;
	return offset % WORD || 2 * unconditional <= seen;
}

/* Each of these applies an instruction, and says whether to go on. */

static bool push(struct arm_outlook *outlook, uint32_t registers)
{
	if (registers & LINK_BIT) {
		outlook->kind = OUTLOOK_PUSHES_LINK;
		outlook->place = outlook->sp - WORD;
	}
	outlook->sp -= WORD * __builtin_popcount(registers);
	return !outlook->kind;
}

static bool pop(struct arm_outlook *outlook, uint32_t registers)
{
	outlook->sp += WORD * __builtin_popcount(registers);
	if (registers & (LINK_BIT | PC_BIT)) {
		outlook->kind = OUTLOOK_POPS_LINK;
		outlook->place = outlook->sp - WORD;
	}
	return !outlook->kind;
}

static bool move_sp(struct arm_outlook *outlook, bool is_down, uint32_t amount)
{
	if (amount > 16 * MIB)
		return false;
	outlook->sp += is_down ? -(int32_t)amount : (int32_t)amount;
	return true;
}

static bool set_frame(struct arm_outlook *outlook, uint32_t above_sp)
{
	outlook->kind = OUTLOOK_SETS_FRAME;
	outlook->place = outlook->sp + (int32_t)(above_sp % MIB);
	return false;
}

static bool leave(struct arm_outlook *outlook)
{
	outlook->kind = OUTLOOK_RETURNS;
	return false;
}

static uint32_t rotate_right(uint32_t value, uint32_t count)
{
	return (uint32_t)(((uint64_t)value << 32 | value) >> count);
}

/* Those that both sets spell alike: lists of registers, vpush and vpop. */
static bool is_shared_form(uint32_t word)
{
	return word >> 16 == 0xe92d || word >> 16 == 0xe8bd || (word & 0xffbf0e00) == 0xed2d0a00 ||
	       (word & 0xffbf0e00) == 0xecbd0a00;
}

static bool apply_shared_form(struct arm_outlook *outlook, uint32_t word)
{
	bool is_push = bits_of(word, 24, 1);

	if (bits_of(word, 26, 1))
		return move_sp(outlook, is_push, WORD * bits_of(word, 0, 8));
	return is_push ? push(outlook, word & 0xffff) : pop(outlook, word & 0xffff);
}

static bool apply_a32(struct arm_outlook *outlook, uint32_t word)
{
	uint32_t immediate = rotate_right(bits_of(word, 0, 8), 2 * bits_of(word, 8, 4));
	uint32_t to = bits_of(word, 12, 4);

	if (is_shared_form(word))
		return apply_shared_form(outlook, word);
	if ((word & 0xffff0fff) == 0xe52d0004)
		return push(outlook, (uint32_t)BIT(to));
	if ((word & 0xffff0fff) == 0xe49d0004)
		return pop(outlook, (uint32_t)BIT(to));
	if (word >> 12 == 0xe24dd || word >> 12 == 0xe28dd) /* sub, add */
		return move_sp(outlook, word >> 12 == 0xe24dd, immediate);
	if (word >> 12 == 0xe28db || word == 0xe1a0b00d) /* add fp, sp, #N; mov fp, sp */
		return set_frame(outlook, word == 0xe1a0b00d ? 0 : immediate);
	if (word == 0xe12fff1e)
		return leave(outlook);
	/* Not a branch, a list of registers, or anything else that may write sp or pc. */
	return bits_of(word, 26, 2) != 2 && to != 13 && to != 15;
}

static bool apply_thumb(struct arm_outlook *outlook, uint32_t half)
{
	if ((half & 0xfe00) == 0xb400)
		return push(outlook, (half & 0xff) | (half & 0x100 ? LINK_BIT : 0));
	if ((half & 0xfe00) == 0xbc00)
		return pop(outlook, (half & 0xff) | (half & 0x100 ? PC_BIT : 0));
	if ((half & 0xff00) == 0xb000)
		return move_sp(outlook, half & 0x80, WORD * (half & 0x7f));
	if ((half & 0xff00) == 0xaf00 || half == 0x466f) /* add r7, sp, #N; mov r7, sp */
		return set_frame(outlook, half == 0x466f ? 0 : WORD * (half & 0xff));
	if (half == 0x4770)
		return leave(outlook);
	/* Not a branch, cbz, it, or a move to sp or pc. */
	return half < 0xd000 && (half & 0xf500) != 0xb100 && (half & 0xff00) != 0x4700 &&
	       ((half & 0xff00) != 0xbf00 || !(half & 15)) && (half & 0xfd85) != 0x4485;
}

static bool apply_thumb2(struct arm_outlook *outlook, uint32_t word)
{
	uint32_t plain =
		bits_of(word, 26, 1) << 11 | bits_of(word, 12, 3) << 8 | bits_of(word, 0, 8);
	uint32_t rotated = plain < 0x100 ? plain : rotate_right(0x80 | (plain & 0x7f), plain >> 7);
	bool is_down = bits_of(word, 23, 1);

	if (is_shared_form(word))
		return apply_shared_form(outlook, word);
	if ((word & 0xffff0fff) == 0xf84d0d04)
		return push(outlook, (uint32_t)BIT(bits_of(word, 12, 4)));
	if ((word & 0xffff0fff) == 0xf85d0b04)
		return pop(outlook, (uint32_t)BIT(bits_of(word, 12, 4)));
	if ((word & 0xfbef8f00) == 0xf1ad0d00 || (word & 0xfbef8f00) == 0xf10d0d00)
		return move_sp(outlook, is_down, rotated);
	if ((word & 0xfbff8f00) == 0xf2ad0d00 || (word & 0xfbff8f00) == 0xf20d0d00)
		return move_sp(outlook, is_down, plain);
	/* Not a branch, a call, a table of jumps, a load of pc, or a sum for sp. */
	return (word & 0xf8008000) != 0xf0008000 && (word & 0xfff0ffe0) != 0xe8d0f000 &&
	       (word & 0xff70f000) != 0xf850f000 && (word & 0xfe000f00) != 0xea000d00;
}

struct arm_outlook arm_look_ahead(struct span code, uint64_t offset)
{
	struct cursor next = cursor_at(code, offset, false);
	struct arm_outlook outlook = { 0 };
	bool thumb = is_thumb(code, offset), goes_on = true;

	for (uint32_t count = 0; goes_on && next.left && count < MAX_INSTRUCTIONS; count++) {
		uint32_t first = cursor_u16(&next);

		if (!thumb)
			goes_on = apply_a32(&outlook, (uint32_t)cursor_u16(&next) << 16 | first);
		else if (first == MOV_SP_R7 && !count)
			outlook.leaves_frame = true;
		else if (first < 0xe800)
			goes_on = apply_thumb(&outlook, first);
		else
			goes_on = apply_thumb2(&outlook, first << 16 | cursor_u16(&next));
	}
	return outlook;
}
