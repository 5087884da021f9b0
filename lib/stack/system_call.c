#include "stack/system_call.h"

#define WORD 8
#define STUB_SIZE 32

static bool is_dispatcher(struct resolver *resolver, const struct frame *frame)
{
	const struct unwind_rule *rule =
		frame->in_kernel ? NULL : resolver_rule(resolver, frame_lookup_address(frame));

	return rule && (rule->flags & RULE_IN_SYSTEM_CALL);
}

/*
 * The dispatcher has the stub return a little earlier than its call would. In its first and last
 * instructions it is on the Windows stack itself, and the stub is not known.
 */
static bool is_same_call(const struct frame *last, bool is_stub,
			 const struct registers *after_return)
{
	uint64_t sp = after_return->value[arch_x86_64.sp];

	return is_stub ? last->sp == sp && after_return->pc - last->ip < STUB_SIZE
		       : sp - last->sp <= WORD;
}

bool add_system_call_callers(struct resolver *resolver, const struct system_call_entry *entry,
			     bool scans, frame_list *frames, enum stop_reason *stop)
{
	struct unwind_state state = { &arch_x86_64, entry->stack, entry->registers,
				      .scans = scans };
	struct frame last = *vec_last(frames);
	bool is_stub = last.via == VIA_CODE && is_dispatcher(resolver, vec_last(frames) - 1);

	registers_set(&state.registers, arch_x86_64.sp, entry->stack.address + WORD);
	if ((!is_stub && !is_dispatcher(resolver, &last)) ||
	    !state_read(&state, entry->stack.address, WORD, &state.registers.pc) ||
	    !is_same_call(&last, is_stub, &state.registers))
		return true;

	size_t stub = frames->len -= is_stub;
	if (!unwind_stack(&state, &resolver->unwind_space, SIZE_MAX, frames, stop))
		return false;
	for (size_t i = stub; i < frames->len; i++)
		frames->data[i].via = frames->data[i].via == VIA_SCAN ? VIA_SCAN : VIA_WATCHPOINT;
	if (is_stub)
		frames->data[stub] = last;
	return true;
}
