#include "trace/shadow.h"

#define SYSTEM_CALL_SIZE 2

static bool push(shadow_stack *stack, uint64_t address, enum trace_step made_by)
{
	if (stack->len == SHADOW_MAX_DEPTH) {
		stack->len /= 2;
		memcpy(stack->data, stack->data + stack->len, stack->len * sizeof(*stack->data));
	}
	return vec_push(stack, (struct shadow_frame){ address, made_by });
}

/* The kernel may start an interrupted system call again. */
static bool goes_on_at(const struct shadow_frame *frame, uint64_t address)
{
	return frame->address == address ||
	       (frame->made_by == STEP_SYSTEM_CALL && frame->address == address + SYSTEM_CALL_SIZE);
}

/* The frames above it were left by longjmp, an exception or sigreturn. */
static bool pop_to(shadow_stack *stack, uint64_t address)
{
	for (size_t depth = stack->len; depth--;) {
		if (goes_on_at(&stack->data[depth], address)) {
			stack->len = depth;
			return true;
		}
	}
	return false;
}

bool shadow_follow(shadow_stack *stack, const struct taken_branch *branch)
{
	uint64_t next = branch->from + branch->size;

	switch (branch->step) {
	case STEP_CALL: /* One to the next instruction only asks where that is. */
		return branch->to == next || push(stack, next, STEP_CALL);
	case STEP_SYSTEM_CALL:
		return push(stack, next, STEP_SYSTEM_CALL);
	case STEP_INTERRUPT:
		return push(stack, next, STEP_INTERRUPT);
	case STEP_RETURN:
		/* A retpoline's return ends a call. That of a signal handler does not. */
		if (!pop_to(stack, branch->to) && stack->len &&
		    vec_last(stack)->made_by == STEP_CALL)
			stack->len--;
		return true;
	case STEP_SYSTEM_RETURN:
	case STEP_BEGIN: /* Anywhere else it is a signal handler, on top of what it interrupted. */
		pop_to(stack, branch->to);
		return true;
	default:
		return true;
	}
}

void shadow_save(const shadow_stack *stack, struct shadow_checkpoint *checkpoint)
{
	checkpoint->depth = stack->len;
	for (size_t i = 0; i < min_u64(stack->len, CHECKPOINT_FRAMES); i++)
		checkpoint->top[i] = stack->data[stack->len - 1 - i];
}

/* The transaction may have returned from the frames on top, and put others there. */
void shadow_roll_back(shadow_stack *stack, struct shadow_checkpoint *checkpoint)
{
	stack->len = checkpoint->depth <= min_u64(stack->cap, stack->len + CHECKPOINT_FRAMES)
			     ? checkpoint->depth
			     : 0;
	for (size_t i = 0; i < min_u64(stack->len, CHECKPOINT_FRAMES); i++)
		stack->data[stack->len - 1 - i] = checkpoint->top[i];
	checkpoint->depth = 0;
}
