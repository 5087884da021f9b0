#include <dwarf.h>

#include "unit.h"
#include "unwind/state.h"

#define OPERATIONS(...)                                                                            \
	(const struct operation[])                                                                 \
	{                                                                                          \
		__VA_ARGS__,                                                                       \
		{                                                                                  \
			0, 0, 0                                                                    \
		}                                                                                  \
	}
#define OP(name)                                                                                   \
	{                                                                                          \
		.code = DW_OP_##name                                                               \
	}
#define OP1(name, value)                                                                           \
	{                                                                                          \
		.code = DW_OP_##name, .operand = (uint64_t)(value)                                 \
	}
#define FAILS_WITH(reason) (UINT64_C(0xfa11ed00) + (reason))

/* With rsp at a dump of one word, 0x1234, and rip at `pc`. */
static uint64_t evaluate(uint64_t pc, const struct operation *operations)
{
	static const uint8_t stack[8] = { 0x34, 0x12 };
	struct unwind_state state = {
		.arch = &arch_x86_64,
		.stack = { { stack, sizeof(stack) }, .address = 0x9000, .is_cut = true },
		.registers.pc = pc,
	};
	struct expression *expression = calloc(1, sizeof(*expression) + 16 * sizeof(*operations));
	uint64_t value;

	if (!expression)
		abort();
	registers_set(&state.registers, arch_x86_64.sp, 0x9000);
	for (; operations[expression->count].code; expression->count++)
		expression->operations[expression->count] = operations[expression->count];
	if (!state_evaluate(&state, expression, &value))
		value = FAILS_WITH(state.failure);
	free(expression);
	return value;
}

TEST(the_plt_expression_depends_on_the_place_in_the_entry)
{
	const struct operation *plt = OPERATIONS(OP1(breg7, 8), OP(breg16), OP(lit15), OP(and),
						 OP(lit11), OP(ge), OP(lit3), OP(shl), OP(plus));

	assert_int_equal(evaluate(0x102a, plt), 0x9008);
	assert_int_equal(evaluate(0x102b, plt), 0x9010);
}

TEST(expressions_load_shuffle_and_branch)
{
	assert_int_equal(evaluate(0, OPERATIONS(OP(breg7), OP(deref))), 0x1234);
	assert_int_equal(evaluate(0, OPERATIONS(OP1(breg7, 1), OP1(deref_size, 1))), 0x12);
	assert_int_equal(evaluate(0, OPERATIONS(OP(lit1), OP(lit5), OP(swap), OP(minus))), 4);
	assert_int_equal(
		evaluate(0, OPERATIONS(OP(lit1), OP(lit2), OP(lit3), OP(rot), OP1(pick, 2))), 3);
	assert_int_equal(evaluate(0, OPERATIONS(OP1(consts, -9), OP(lit2), OP(div), OP(abs))), 4);
	assert_int_equal(evaluate(0, OPERATIONS(OP(lit7), OP(lit1), OP1(bra, 4), OP(not ))), 7);
}

TEST(faulty_expressions_end_with_a_reason)
{
	uint64_t faulty = FAILS_WITH(STOP_BAD_UNWIND_INFO);

	assert_int_equal(evaluate(0, OPERATIONS(OP(plus))), faulty);
	assert_int_equal(evaluate(0, OPERATIONS(OP1(skip, 0))), faulty);
	assert_int_equal(evaluate(0, OPERATIONS(OP(lit1), OP1(skip, 0))), faulty);
	assert_int_equal(evaluate(0, OPERATIONS(OP(lit1), OP(lit0), OP(mod))), faulty);
	assert_int_equal(evaluate(0, OPERATIONS(OP(breg3))), FAILS_WITH(STOP_MISSING_REGISTER));
	assert_int_equal(evaluate(0, OPERATIONS(OP1(breg7, 1), OP(deref))),
			 FAILS_WITH(STOP_DUMP_EXHAUSTED));
}
