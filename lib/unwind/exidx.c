/* Compiles .ARM.exidx, the exception tables of 32-bit ARM. They describe a frame that is whole. */
#include "arch/arm_outlook.h"
#include "unwind/rulebook.h"

#define WORD 4
#define ENTRY_SIZE 8
#define CANNOT_UNWIND 1
#define IS_COMPACT UINT32_C(0x80000000)
#define FINISH 0xb0

enum {
	THUMB_FP = 7,
	SP = 13,
	LR = 14,
	PC = 15
};

/* Its one-byte operations are packed into words, from the top. */
struct program {
	struct cursor words;
	uint32_t word, bytes_in_word;
};

/* Places are offsets from the register `base`. */
struct frame_layout {
	uint8_t base;
	int64_t top;
	uint32_t popped; /* a bit for each register */
	int64_t places[PC + 1];
};

static uint8_t next_byte(struct program *program)
{
	if (!program->bytes_in_word && !program->words.left)
		return FINISH;
	if (!program->bytes_in_word) {
		program->word = cursor_u32(&program->words);
		program->bytes_in_word = WORD;
	}
	return (uint8_t)(program->word >> (8 * --program->bytes_in_word));
}

static int64_t next_number(struct program *program)
{
	int64_t value = 0;

	for (uint32_t shift = 0, byte = 0x80; byte & 0x80 && shift < 28; shift += 7) {
		byte = next_byte(program);
		value |= (int64_t)(byte & 0x7f) << shift;
	}
	return value;
}

static bool pop(struct frame_layout *layout, uint32_t registers)
{
	layout->popped |= registers;
	for (uint32_t left = registers; left; left &= left - 1) {
		layout->places[__builtin_ctz(left)] = layout->top;
		layout->top += WORD;
	}
	return registers;
}

/* What an operation on the coprocessors' registers takes off the stack; 0 for any other. */
static uint32_t size_of_other_registers(uint8_t code, struct program *program)
{
	if (code == 0xb3)
		return 8 * ((next_byte(program) & 15U) + 1) + WORD;
	if ((code & 0xf8) == 0xb8)
		return 8 * ((code & 7U) + 1) + WORD;
	if (code == 0xc6 || code == 0xc8 || code == 0xc9)
		return 8 * ((next_byte(program) & 15U) + 1);
	if (code == 0xc7)
		return WORD * (uint32_t)__builtin_popcount(next_byte(program) & 15U);
	return (code & 0xe8) == 0xc0 && code < 0xd8 ? 8 * ((code & 7U) + 1) : 0;
}

static bool run_operation(uint8_t code, struct program *program, struct frame_layout *layout)
{
	int64_t before = layout->top;

	switch (code >> 4) {
	case 0 ... 7:
		layout->top += (int64_t)((code & 0x3f) + 1) * (code & 0x40 ? -WORD : WORD);
		return true;
	case 8:
		return pop(layout, ((code & 15U) << 8 | next_byte(program)) << 4);
	case 9:
		layout->base = code & 15;
		layout->top = 0;
		return !layout->popped;
	case 10:
		return pop(layout, ((2U << (code & 7)) - 1) << 4 | (code & 8 ? 1U << LR : 0));
	default:
		if (code == 0xb1)
			return pop(layout, next_byte(program) & 15U);
		layout->top += code == 0xb2 ? 0x204 + WORD * next_number(program)
					    : size_of_other_registers(code, program);
		return layout->top != before;
	}
}

static bool run_program(struct program program, struct frame_layout *layout)
{
	for (uint8_t code; (code = next_byte(&program)) != FINISH;) {
		if (!run_operation(code, &program, layout))
			return false;
	}
	return cursor_ok(&program.words) && llabs(layout->top) < INT32_MAX / 2;
}

static void compile_layout(const struct frame_layout *layout, struct unwind_rule *rule)
{
	uint32_t returns_by = layout->popped & BIT(PC) ? PC : LR;

	rule->cfa = value_of_register(layout->base, (int32_t)layout->top);
	rule->return_address = value_of_register(LR, 0);
	for (uint32_t left = layout->popped; left; left &= left - 1) {
		uint32_t number = (uint32_t)__builtin_ctz(left);
		struct value_rule place =
			value_at_cfa((int32_t)(layout->places[number] - layout->top), number);

		*(number == returns_by ? &rule->return_address
				       : &rule->saved[rule->saved_count++]) = place;
	}
	if (returns_by == PC && (layout->popped & BIT(LR)))
		rule->flags = RULE_SIGNAL_FRAME;
}

/* Restates the layout for a stack pointer that lies `offset` above its base. */
static void rebase(struct frame_layout *layout, int64_t offset)
{
	layout->base = SP;
	layout->top -= offset;
	for (uint32_t number = 0; number <= PC; number++) {
		layout->places[number] -= offset;
		/* What would lie below the stack pointer is in its register. */
		if (layout->places[number] < 0)
			layout->popped &= ~(uint32_t)BIT(number);
	}
}

/* In a prologue or an epilogue only a part of the frame is there. The code ahead shows which. */
static void fit_to_code(const struct rule_query *query, struct frame_layout *layout)
{
	struct image_section code = image_code(query->image, query->address);
	struct arm_outlook ahead = arm_look_ahead(code.bytes, query->address - code.address);
	bool saves_link = layout->popped & BIT(LR);

	if ((ahead.kind == OUTLOOK_PUSHES_LINK || ahead.kind == OUTLOOK_POPS_LINK) && saves_link)
		rebase(layout, layout->places[LR] - ahead.place);
	else if (ahead.kind == OUTLOOK_RETURNS)
		rebase(layout, layout->top - ahead.sp);
	else if (ahead.kind == OUTLOOK_SETS_FRAME && layout->base != SP)
		rebase(layout, -ahead.place);
	else if (ahead.sp < 0 && layout->base == SP && -ahead.sp <= layout->top)
		rebase(layout, -ahead.sp);
	if (ahead.leaves_frame)
		layout->base = THUMB_FP;
}

/* An address in 31 bits, counted from where it is stored. */
static uint32_t relative_address(uint32_t word, uint64_t place)
{
	return (uint32_t)place + (uint32_t)signed_bits_of(word, 0, 31);
}

/* A program that does not fit into its entry. Every personality in use has the same form. */
static struct program long_program(const struct image *image, uint32_t address)
{
	struct image_section segment = image_code(image, address);
	struct cursor words =
		cursor_at(segment.bytes, address - segment.address, image->big_endian);
	struct program program = { .word = cursor_u32(&words), .bytes_in_word = 3 };
	uint32_t more = 0;

	if (!(program.word & IS_COMPACT)) {
		program.word = cursor_u32(&words);
		more = bits_of(program.word, 24, 8);
	} else if (bits_of(program.word, 24, 4)) {
		program.bytes_in_word = 2;
		more = bits_of(program.word, 16, 8);
	}
	program.words = cursor_slice(&words, (uint64_t)more * WORD);
	return program;
}

/* The offset of the entry after the one that covers `address`; 0 if none does. */
static size_t find_entry_end(struct image_section table, bool big_endian, uint64_t address)
{
	size_t low = 0, high = table.bytes.size / ENTRY_SIZE;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		struct cursor entry = cursor_at(table.bytes, middle * ENTRY_SIZE, big_endian);

		if (relative_address(cursor_u32(&entry), table.address + middle * ENTRY_SIZE) <=
		    address)
			low = middle + 1;
		else
			high = middle;
	}
	return low * ENTRY_SIZE;
}

bool compile_exidx(const struct rule_query *query, struct unwind_rule *rule)
{
	const struct image *image = query->image;
	struct image_section table = image_table(image, TABLE_EXIDX);
	size_t end = find_entry_end(table, image->big_endian, query->address);
	struct cursor entry = cursor_at(table.bytes, end - WORD, image->big_endian);
	struct program program = { .word = cursor_u32(&entry), .bytes_in_word = 3 };
	struct frame_layout layout = { .base = SP };

	if (!end || program.word == CANNOT_UNWIND)
		return false;
	if (!(program.word & IS_COMPACT))
		program = long_program(image,
				       relative_address(program.word, table.address + end - WORD));
	rule->via = VIA_EXIDX;
	if (!run_program(program, &layout)) {
		rule_set_dead_end(rule, STOP_BAD_UNWIND_INFO);
		return true;
	}
	if (query->is_exact && !(layout.popped & BIT(PC)))
		fit_to_code(query, &layout);
	compile_layout(&layout, rule);
	return true;
}
