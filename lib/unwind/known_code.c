/* Rules for code that no table describes, or none rightly, but whose effect is known. */
#include "unwind/lookahead.h"
#include "unwind/rulebook.h"

bool compile_plt(const struct rule_query *query, struct unwind_rule *rule)
{
	const struct arch *arch = query->arch;
	const struct image *image = query->image;
	const struct image_section *plt =
		image->ops->find_plt ? image->ops->find_plt(image, query->address) : NULL;

	if (!plt || !(arch->plt_stack_use || arch_has_link(arch)))
		return false;

	uint32_t used = arch->plt_stack_use
				? arch->plt_stack_use(plt->bytes, query->address - plt->address)
				: 0;
	rule_set_frameless(rule, arch, (int32_t)used);
	rule->flags |= RULE_IS_DEDUCED;
	rule->stop_if_wrong = STOP_NO_UNWIND_INFO;
	return true;
}

static bool code_matches(const struct rule_query *query,
			 bool (*matches)(struct span code, uint64_t offset))
{
	struct image_section code = image_code(query->image, query->address);

	return matches && matches(code.bytes, query->address - code.address);
}

bool compile_clone(const struct rule_query *query, struct unwind_rule *rule)
{
	if (!code_matches(query, query->arch->is_in_clone))
		return false;
	rule_set_frameless(rule, query->arch, 0);
	rule->flags |= RULE_IN_CLONE;
	return true;
}

/* A handler returns to its start, so the byte before it counts too. */
static bool is_in_trampoline(const struct signal_trampoline *trampoline, struct span code,
			     uint64_t offset)
{
	for (uint64_t back = 0; back <= trampoline->size; back++) {
		struct cursor start = cursor_at(code, offset + 1 - back, false);

		if (start.left >= trampoline->size &&
		    !memcmp(start.position, trampoline->code, trampoline->size))
			return true;
	}
	return false;
}

static const struct signal_trampoline *find_trampoline(const struct rule_query *query)
{
	const struct signal_trampoline *trampoline = query->arch->trampolines;
	struct image_section code = image_code(query->image, query->address);

	for (; trampoline && trampoline->size; trampoline++) {
		if (is_in_trampoline(trampoline, code.bytes, query->address - code.address))
			return trampoline;
	}
	return NULL;
}

bool compile_trampoline(const struct rule_query *query, struct unwind_rule *rule)
{
	const struct signal_trampoline *trampoline = find_trampoline(query);
	const struct arch *arch = query->arch;

	if (!trampoline)
		return false;
	rule->via = VIA_CODE;
	rule->flags = RULE_SIGNAL_FRAME;
	rule->cfa = value_of_register(arch->sp, trampoline->offset);
	if (trampoline->is_indirect)
		rule->cfa.kind = VALUE_AT_REGISTER;
	for (uint8_t i = 0; i < trampoline->saved.count; i++) {
		uint8_t number = trampoline->saved.numbers[i];

		if (number == REGISTER_PC)
			rule->return_address = value_at_cfa(i * arch->word_size, 0);
		else if (number != REGISTER_UNUSED)
			rule->saved[rule->saved_count++] =
				value_at_cfa(i * arch->word_size, number);
	}
	return true;
}

bool compile_frameless(const struct rule_query *query, struct unwind_rule *rule)
{
	const struct arch *arch = query->arch;

	if (!query->is_exact || (!query->repairs && !arch_has_link(arch)) ||
	    (rule->flags & RULE_AT_ENTRY))
		return false;

	struct frame_state state = look_ahead(query_decoder(query), query->address);
	if (!is_frameless(state) ||
	    (state.kind == FRAME_PENDING && arch->frame_chain == CHAIN_RECORD_BELOW))
		return false;
	if (state.kind == FRAME_PENDING && arch->frame_chain == CHAIN_RECORD_INSIDE) {
		/* Nothing ahead says how much of the frame has been allocated. */
		rule_set_frameless(rule, arch, 0);
		rule->flags |= RULE_LOSES_SP;
		return true;
	}
	/* The frame starts with the saved frame pointer, which by then is on the stack. */
	if (state.kind == FRAME_PENDING && arch->frame_chain == CHAIN_RECORD_ON_TOP)
		state.stack_change += arch->word_size;
	if (state.stack_change < 0)
		return false;
	rule_set_frameless(rule, arch, state.stack_change);
	if (state.kind == FRAME_REALIGNING)
		rule->cfa = value_of_register(arch->realigning, 0);
	rule->flags |=
		RULE_IS_DEDUCED | (arch_has_link(arch) ? 0 : RULE_IS_REPAIR | RULE_MAY_REALIGN);
	rule->stop_if_wrong = STOP_NO_UNWIND_INFO;
	return true;
}
