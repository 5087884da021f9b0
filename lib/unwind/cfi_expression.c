/* Decodes the DWARF expressions of call frame information, for expression.c to run. */
#include <dwarf.h>

#include "unwind/rulebook.h"

#define MAX_OPERATIONS 256

struct expression_draft {
	uint64_t offsets[MAX_OPERATIONS]; /* of the operations */
	union {
		struct expression expression;
		uint8_t room[sizeof(struct expression) + MAX_OPERATIONS * sizeof(struct operation)];
	};
};

static uint64_t read_operand(struct cursor *bytes, uint8_t code)
{
	switch (code) {
	case DW_OP_const1u ... DW_OP_const8s: {
		uint32_t form = code - (uint32_t)DW_OP_const1u;
		size_t size = (size_t)BIT(form / 2);

		return form % 2 ? (uint64_t)cursor_sint(bytes, size) : cursor_uint(bytes, size);
	}
	case DW_OP_pick:
	case DW_OP_deref_size:
		return cursor_u8(bytes);
	case DW_OP_constu:
	case DW_OP_plus_uconst:
	case DW_OP_bregx:
		return cursor_uleb128(bytes);
	case DW_OP_consts:
	case DW_OP_breg0 ... DW_OP_breg31:
		return (uint64_t)cursor_sleb128(bytes);
	case DW_OP_skip:
	case DW_OP_bra:
		return (uint64_t)cursor_sint(bytes, 2);
	default:
		return 0;
	}
}

/* A branch states a distance in bytes from its end. Past the last operation is a way to end. */
static void link_branch(struct expression_draft *draft, size_t index)
{
	struct operation *branch = &draft->expression.operations[index];
	uint64_t target = draft->offsets[index] + 1 + sizeof(int16_t) + branch->operand;

	branch->operand = 0;
	while (branch->operand < draft->expression.count &&
	       draft->offsets[branch->operand] != target)
		branch->operand++;
}

static bool decode(struct cursor bytes, struct expression_draft *draft)
{
	struct expression *expression = &draft->expression;
	size_t size = bytes.left;

	while (bytes.left && expression->count < MAX_OPERATIONS) {
		struct operation *operation = &expression->operations[expression->count];

		draft->offsets[expression->count++] = size - bytes.left;
		operation->code = cursor_u8(&bytes);
		operation->operand = read_operand(&bytes, (uint8_t)operation->code);
		operation->second_operand =
			operation->code == DW_OP_bregx ? (uint64_t)cursor_sleb128(&bytes) : 0;
	}
	for (size_t i = 0; i < expression->count; i++) {
		if (expression->operations[i].code == DW_OP_skip ||
		    expression->operations[i].code == DW_OP_bra)
			link_branch(draft, i);
	}
	return cursor_ok(&bytes) && !bytes.left;
}

const struct expression *compile_expression(struct rulebook *book, struct cursor bytes,
					    bool starts_with_cfa)
{
	struct expression_draft draft;

	draft.expression.count = starts_with_cfa;
	draft.expression.operations[0] = (struct operation){ .code = DW_OP_call_frame_cfa };
	draft.offsets[0] = UINT64_MAX;
	if (!decode(bytes, &draft))
		return NULL;
	return rulebook_intern(book, &draft.expression,
			       sizeof(struct expression) +
				       draft.expression.count * sizeof(struct operation));
}
