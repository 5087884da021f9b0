#include "unwind/fiber.h"

#define LONGEST_FIBER_END 32 /* instructions */

struct fiber_check {
	uint64_t address;
	bool is_end;
};

static void explore_fiber_end(struct decoder *decoder, void *context)
{
	struct fiber_check *check = context;
	uint64_t offset = check->address - decoder->address;
	bool has_called = false;

	for (uint32_t count = 0; count < LONGEST_FIBER_END; count++) {
		struct instruction next = decode_instruction(decoder, offset);

		if (next.kind == INSTRUCTION_DEAD_END)
			check->is_end = has_called;
		if (next.kind == INSTRUCTION_DEAD_END || next.kind == INSTRUCTION_RETURN ||
		    next.kind == INSTRUCTION_COMPUTED_JUMP || next.hint == HINT_ENTERS_FRAME ||
		    (!has_called && next.effects[0].kind == EFFECT_STORE))
			return;
		has_called |= next.kind == INSTRUCTION_CALL;
		offset = next.kind == INSTRUCTION_JUMP ? next.target : offset + next.size;
	}
}

bool is_fiber_end(struct rulebook *book, const struct image *image, uint64_t address)
{
	struct fiber_check check = { address, false };

	with_decoder(decoder_of(image, address, &book->instruction_sizes), explore_fiber_end,
		     &check);
	return check.is_end;
}
