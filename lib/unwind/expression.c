/* The stack machine for the DWARF expressions that call frame information may hold. */
#include <dwarf.h>

#include "unwind/state.h"

#define MAX_DEPTH 64
#define MAX_STEPS 1000

struct evaluator {
	struct unwind_state *state;
	uint64_t values[MAX_DEPTH];
	size_t depth;
	uint64_t next; /* the index of the next operation */
	bool failed;
};

static void fail(struct evaluator *evaluator)
{
	if (!evaluator->failed)
		evaluator->state->failure = STOP_BAD_UNWIND_INFO;
	evaluator->failed = true;
}

static void push(struct evaluator *evaluator, uint64_t value)
{
	if (evaluator->depth == MAX_DEPTH)
		fail(evaluator);
	else
		evaluator->values[evaluator->depth++] =
			evaluator->state->arch->word_size == 4 ? (uint32_t)value : value;
}

static uint64_t peek(struct evaluator *evaluator, uint64_t distance)
{
	if (distance < evaluator->depth)
		return evaluator->values[evaluator->depth - 1 - distance];
	fail(evaluator);
	return 0;
}

static uint64_t pop(struct evaluator *evaluator)
{
	uint64_t value = peek(evaluator, 0);

	evaluator->depth -= evaluator->depth > 0;
	return value;
}

static int64_t to_signed(const struct evaluator *evaluator, uint64_t value)
{
	return evaluator->state->arch->word_size == 4 ? (int32_t)value : (int64_t)value;
}

static void push_register(struct evaluator *evaluator, uint64_t number, uint64_t offset)
{
	struct unwind_state *state = evaluator->state;
	uint64_t value = state->registers.pc;

	if ((number != state->arch->pc || number == REGISTER_UNUSED) &&
	    !state_register(state, arch_register(state->arch, number), &value))
		evaluator->failed = true;
	push(evaluator, value + offset);
}

static void dereference(struct evaluator *evaluator, uint64_t size)
{
	uint64_t address = pop(evaluator), value = 0;

	if (!evaluator->failed && !state_read(evaluator->state, address, (size_t)size, &value))
		evaluator->failed = true;
	push(evaluator, value);
}

static uint64_t divide(struct evaluator *evaluator, uint64_t code, uint64_t a, uint64_t b)
{
	if (!b) {
		fail(evaluator);
		return 0;
	}
	if (code == DW_OP_mod)
		return a % b;
	return to_signed(evaluator, b) == -1
		       ? -a
		       : (uint64_t)(to_signed(evaluator, a) / to_signed(evaluator, b));
}

static uint64_t combine(struct evaluator *evaluator, uint64_t code, uint64_t a, uint64_t b)
{
	int64_t signed_a = to_signed(evaluator, a), signed_b = to_signed(evaluator, b);

	/* clang-format off */
	switch (code) {
	case DW_OP_plus:	return a + b;
	case DW_OP_minus:	return a - b;
	case DW_OP_mul:		return a * b;
	case DW_OP_div:
	case DW_OP_mod:		return divide(evaluator, code, a, b);
	case DW_OP_and:		return a & b;
	case DW_OP_or:		return a | b;
	case DW_OP_xor:		return a ^ b;
	case DW_OP_shl:		return b < 64 ? a << b : 0;
	case DW_OP_shr:		return b < 64 ? a >> b : 0;
	case DW_OP_shra:	return (uint64_t)(signed_a >> min_u64(b, 63));
	case DW_OP_eq:		return a == b;
	case DW_OP_ne:		return a != b;
	case DW_OP_lt:		return signed_a < signed_b;
	case DW_OP_le:		return signed_a <= signed_b;
	case DW_OP_gt:		return signed_a > signed_b;
	case DW_OP_ge:		return signed_a >= signed_b;
	default:		fail(evaluator); return 0;
	}
	/* clang-format on */
}

/* Moves the top value down past `count` others. */
static void sink(struct evaluator *evaluator, size_t count)
{
	uint64_t top = peek(evaluator, 0);

	peek(evaluator, count);
	if (evaluator->failed)
		return;

	uint64_t *place = &evaluator->values[evaluator->depth - 1 - count];
	memmove(place + 1, place, count * sizeof(*place));
	*place = top;
}

/* Runs the operation if it is one of those that only push a value. */
static bool execute_load(struct evaluator *evaluator, const struct operation *operation)
{
	uint64_t code = operation->code;

	if (code >= DW_OP_lit0 && code <= DW_OP_lit31)
		push(evaluator, code - DW_OP_lit0);
	else if (code >= DW_OP_const1u && code <= DW_OP_consts)
		push(evaluator, operation->operand);
	else if (code >= DW_OP_breg0 && code <= DW_OP_breg31)
		push_register(evaluator, code - DW_OP_breg0, operation->operand);
	else if (code == DW_OP_bregx)
		push_register(evaluator, operation->operand, operation->second_operand);
	else if (code == DW_OP_call_frame_cfa)
		push(evaluator, evaluator->state->cfa);
	else if (code == DW_OP_dup || code == DW_OP_over || code == DW_OP_pick)
		push(evaluator,
		     peek(evaluator, code == DW_OP_pick ? operation->operand : code == DW_OP_over));
	else
		return false;
	return true;
}

static void execute(struct evaluator *evaluator, const struct operation *operation)
{
	uint64_t top;

	switch (operation->code) {
	case DW_OP_nop:
		break;
	case DW_OP_drop:
		pop(evaluator);
		break;
	case DW_OP_swap:
	case DW_OP_rot:
		sink(evaluator, operation->code == DW_OP_swap ? 1 : 2);
		break;
	case DW_OP_deref:
	case DW_OP_deref_size:
		dereference(evaluator, operation->code == DW_OP_deref
					       ? evaluator->state->arch->word_size
					       : operation->operand);
		break;
	case DW_OP_plus_uconst:
		push(evaluator, pop(evaluator) + operation->operand);
		break;
	case DW_OP_not:
		push(evaluator, ~pop(evaluator));
		break;
	case DW_OP_neg:
	case DW_OP_abs:
		top = pop(evaluator);
		push(evaluator,
		     operation->code == DW_OP_neg || to_signed(evaluator, top) < 0 ? -top : top);
		break;
	case DW_OP_skip:
	case DW_OP_bra:
		if (operation->code == DW_OP_skip || pop(evaluator))
			evaluator->next = operation->operand;
		break;
	default:
		top = pop(evaluator);
		push(evaluator, combine(evaluator, operation->code, pop(evaluator), top));
	}
}

bool state_evaluate(struct unwind_state *state, const struct expression *expression, uint64_t *ret)
{
	struct evaluator evaluator = { .state = state };

	for (uint32_t steps = 0; !evaluator.failed && evaluator.next < expression->count; steps++) {
		const struct operation *operation = &expression->operations[evaluator.next++];

		if (steps == MAX_STEPS)
			fail(&evaluator);
		else if (!execute_load(&evaluator, operation))
			execute(&evaluator, operation);
	}
	*ret = pop(&evaluator);
	return !evaluator.failed;
}
