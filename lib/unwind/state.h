/* What a rule may look at: one frame's registers, and the copy of the stack. */
#pragma once

#include "unwind/rule.h"

struct stack_dump {
	struct span bytes;
	uint64_t address; /* of the first byte */
	bool big_endian;
	bool is_cut; /* the stack goes on beyond it */
};

struct unwind_state {
	const struct arch *arch;
	struct stack_dump stack;
	struct registers registers;
	uint64_t cfa;
	bool scans; /* where rules fail, the dump is searched for a return address */
	bool has_scanned;
	bool was_repaired; /* the first frame was not set up, and had no table */
	struct site
		*last_guess; /* the last frame in generated code that only a guess leads on from */
	enum stop_reason failure; /* why the last function that returned false did */
};

static inline bool state_fail(struct unwind_state *state, enum stop_reason reason)
{
	state->failure = reason;
	return false;
}

static ALWAYS_INLINE bool state_read(struct unwind_state *state, uint64_t address, size_t size,
				     uint64_t *ret)
{
	const struct stack_dump *stack = &state->stack;
	struct cursor cursor = cursor_at(stack->bytes, address - stack->address, stack->big_endian);

	*ret = cursor_uint(&cursor, size);
	if (likely(cursor_ok(&cursor)))
		return true;
	return state_fail(state, stack->is_cut && address >= stack->address
					 ? STOP_DUMP_EXHAUSTED
					 : STOP_STACK_UNREADABLE);
}

static inline bool state_register(struct unwind_state *state, uint64_t number, uint64_t *ret)
{
	if (likely(registers_has(&state->registers, number))) {
		*ret = state->registers.value[number];
		return true;
	}
	return state_fail(state, STOP_MISSING_REGISTER);
}

/* The value of a DWARF expression. */
bool state_evaluate(struct unwind_state *state, const struct expression *expression, uint64_t *ret);
