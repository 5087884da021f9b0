#include "unwind/lookahead.h"

#define MAX_INSTRUCTIONS 512

struct path {
	uint64_t offset;
	int32_t stack_change;
};

struct lookahead {
	struct path open[MAX_INSTRUCTIONS + 1]; /* each instruction opens one more at most */
	uint64_t seen[MAX_INSTRUCTIONS];
	size_t open_count, seen_count;
	struct frame_state result;
};

static bool is_new(struct lookahead *ahead, uint64_t offset)
{
	for (size_t i = 0; i < ahead->seen_count; i++) {
		if (ahead->seen[i] == offset)
			return false;
	}
	if (ahead->seen_count == MAX_INSTRUCTIONS)
		return false;
	ahead->seen[ahead->seen_count++] = offset;
	return true;
}

static struct frame_state state_at(const struct instruction *instruction, int32_t stack_change)
{
	if (instruction->hint == HINT_REALIGNS)
		return (struct frame_state){ FRAME_REALIGNING, 0 };
	if (instruction->hint == HINT_ENTERS_FRAME)
		return (struct frame_state){ FRAME_PENDING, stack_change };
	if (instruction->hint == HINT_NEEDS_FRAME || instruction->kind == INSTRUCTION_CALL)
		return (struct frame_state){ FRAME_LINKED, stack_change };
	if (instruction->hint == HINT_NO_FRAME || instruction->kind == INSTRUCTION_RETURN)
		return (struct frame_state){ FRAME_GONE, stack_change };
	return (struct frame_state){ FRAME_UNKNOWN, 0 };
}

static int32_t stack_change_of(const struct instruction *instruction, uint8_t sp)
{
	for (size_t i = 0; i < MAX_EFFECTS; i++) {
		const struct effect *effect = &instruction->effects[i];

		if (effect->kind == EFFECT_SET && effect->reg == sp && effect->base == sp)
			return effect->offset;
	}
	return 0;
}

static struct frame_state follow(struct lookahead *ahead, struct decoder *decoder, struct path path)
{
	while (is_new(ahead, path.offset)) {
		struct instruction next = decode_instruction(decoder, path.offset);
		struct frame_state state = state_at(&next, path.stack_change);

		if (state.kind != FRAME_UNKNOWN || next.kind == INSTRUCTION_DEAD_END ||
		    next.kind == INSTRUCTION_COMPUTED_JUMP)
			return state;
		if (next.kind == INSTRUCTION_BRANCH)
			ahead->open[ahead->open_count++] =
				(struct path){ next.target, path.stack_change };
		path.offset = next.kind == INSTRUCTION_JUMP ? next.target : path.offset + next.size;
		if (__builtin_add_overflow(path.stack_change,
					   stack_change_of(&next, decoder->arch->sp),
					   &path.stack_change))
			break;
	}
	return (struct frame_state){ FRAME_UNKNOWN, 0 };
}

static void follow_all(struct decoder *decoder, void *context)
{
	struct lookahead *ahead = context;

	while (ahead->result.kind == FRAME_UNKNOWN && ahead->open_count)
		ahead->result = follow(ahead, decoder, ahead->open[--ahead->open_count]);
}

struct frame_state look_ahead(struct decoder decoder, uint64_t address)
{
	struct lookahead ahead;

	ahead.open[0] = (struct path){ address - decoder.address, 0 };
	ahead.open_count = 1;
	ahead.seen_count = 0;
	ahead.result = (struct frame_state){ FRAME_UNKNOWN, 0 };
	with_decoder(decoder, follow_all, &ahead);
	return ahead.result;
}
