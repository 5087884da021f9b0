/*
 * Rules for 32-bit Windows code, from the frame data and FPO records of its debug file. Neither
 * knows of epilogues, or of the arguments that a function has pushed, so the return address must be
 * sought.
 */
#include <ctype.h>

#include "base/words.h"
#include "unwind/rulebook.h"

#define WORD 4
#define MAX_DEPTH 8
#define BASE_UNKNOWN REGISTER_UNUSED
#define BASE_SOUGHT REGISTER_PC /* the place of the return address */

/* The registers come in the order of their DWARF numbers. */
static const char *const variables[] = { "$eax", "$ecx", "$edx", "$ebx", "$esp", "$ebp", "$esi",
					 "$edi", "$eip", "$T0",	 "$T1",	 "$T2",	 "$T3",	 NULL };

enum {
	VARIABLE_PC = 8,
	VARIABLE_COUNT = ARRAY_SIZE(variables) - 1
};

/* A register plus `offset`, or the word there; or else a constant. */
struct term {
	uint8_t base;
	bool is_loaded, is_constant;
	uint32_t offset;
	uint32_t variable; /* one more than the index of the one that it was read from; else 0 */
};

struct program {
	const struct frame_data *frame;
	struct term values[VARIABLE_COUNT], stack[MAX_DEPTH];
	size_t depth;
};

static const struct term unknown = { .base = BASE_UNKNOWN };

static struct term constant(uint64_t value)
{
	return (struct term){ .base = BASE_UNKNOWN,
			      .is_constant = true,
			      .offset = (uint32_t)value };
}

static struct term read_operand(const struct program *program, struct span word)
{
	for (uint32_t i = 0; variables[i]; i++) {
		struct term value = program->values[i];

		value.variable = i + 1;
		if (span_equals(word, variables[i]))
			return value;
	}
	if (span_starts_with(word, ".raSearch"))
		return (struct term){ .base = BASE_SOUGHT };
	if (span_equals(word, ".cbLocals") || span_equals(word, ".cbSavedRegs"))
		return constant(span_equals(word, ".cbLocals") ? program->frame->locals_size
							       : program->frame->saved_size);

	uint64_t number;
	return span_to_number(word, 10, &number) ? constant(number) : unknown;
}

static struct term pop(struct program *program)
{
	return program->depth ? program->stack[--program->depth] : unknown;
}

static struct term apply(struct program *program, uint8_t sign)
{
	struct term right = pop(program), left = sign == '^' ? right : pop(program);

	left.variable = 0;
	if (left.is_loaded || (sign != '^' && !right.is_constant))
		return unknown;
	left.is_loaded = sign == '^';
	left.offset += sign == '+' ? right.offset : sign == '-' ? -right.offset : 0;
	return strchr("^+-", sign) ? left : unknown;
}

static void execute(struct program *program, struct span word)
{
	if (span_equals(word, "=")) {
		struct term value = pop(program), target = pop(program);

		if (target.variable)
			program->values[target.variable - 1] = value;
		return;
	}

	struct term value = word.size == 1 && ispunct(word.data[0]) ? apply(program, word.data[0])
								    : read_operand(program, word);
	if (program->depth < MAX_DEPTH)
		program->stack[program->depth++] = value;
}

static void run(struct program *program, struct span text)
{
	for (size_t i = 0; i < VARIABLE_COUNT; i++)
		program->values[i] =
			(struct term){ .base = i < VARIABLE_PC ? (uint8_t)i : BASE_UNKNOWN };
	for (struct cursor rest = cursor_over(text, false), line = cursor_line(&rest); line.left;)
		execute(program, cursor_word(&line));
}

static void add_saved(const struct program *program, const struct arch *arch,
		      struct unwind_rule *rule)
{
	struct term pc = program->values[VARIABLE_PC];

	for (uint8_t number = 0; number < (uint8_t)VARIABLE_PC; number++) {
		struct term value = program->values[number];

		if (number == arch->sp ||
		    (value.base == number && !value.is_loaded && !value.offset))
			continue;
		if (value.is_loaded && value.base == pc.base)
			rule->saved[rule->saved_count++] =
				value_at_cfa((int32_t)(value.offset - pc.offset - WORD), number);
		else
			rule->saved[rule->saved_count++] = (struct value_rule){ .target = number };
	}
}

bool compile_frame_data(const struct rule_query *query, struct unwind_rule *rule)
{
	const struct arch *arch = query->arch;
	struct image *debug = query->debug_image;
	struct frame_data frame;
	struct program program = { .frame = &frame };

	if (arch != &arch_i386 || !debug || !debug->ops->find_frame_data ||
	    !debug->ops->find_frame_data(debug, query->address, &frame))
		return false;
	if (compile_exit(query, rule))
		return true;
	run(&program, frame.program.size ? frame.program : string_span("$eip .raSearch ^ ="));
	if (frame.spoils_frame_pointer)
		program.values[arch->fp] = unknown;

	struct term pc = program.values[VARIABLE_PC];
	if (!pc.is_loaded || pc.base == BASE_UNKNOWN)
		return false;
	if (pc.base == BASE_SOUGHT)
		rule->cfa = value_of_register(
			arch->sp, (int32_t)(frame.locals_size + frame.saved_size + WORD));
	else
		rule->cfa = value_of_register(pc.base, (int32_t)(pc.offset + WORD));
	rule->return_address = value_at_cfa(-WORD, 0);
	add_saved(&program, arch, rule);
	rule->via = VIA_FRAME_DATA;
	rule->flags = RULE_IS_DEDUCED | (rule->cfa.base == arch->sp ? RULE_SEARCHES : 0);
	rule->stop_if_wrong = STOP_BAD_UNWIND_INFO;
	return true;
}
