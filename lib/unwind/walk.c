#include "unwind/walk.h"

/* A frame pointer further away than this points to something else than the stack. */
#define MAX_FRAME_SIZE MIB

struct walk {
	struct unwind_state *state;
	struct unwind_space *space;
	struct frame frame; /* the current one */
	const struct unwind_rule *rule;
	uint64_t beyond_dump; /* registers that are unknown because they were saved out of reach */
	enum stop_reason beyond_dump_reason;
};

static inline uint64_t offset_from(const struct unwind_state *state, uint64_t base, int32_t offset)
{
	uint64_t sum = base + (uint64_t)(int64_t)offset;

	return state->arch->word_size == 4 ? (uint32_t)sum : sum;
}

static bool compute(struct unwind_state *state, const struct value_rule *rule, uint64_t *ret)
{
	switch ((enum value_kind)rule->kind) {
	case VALUE_AT_CFA:
	case VALUE_CFA_PLUS:
		*ret = offset_from(state, state->cfa, rule->offset);
		return true;
	case VALUE_REGISTER_PLUS:
		if (!state_register(state, rule->base, ret))
			return false;
		*ret = offset_from(state, *ret, rule->offset);
		return true;
	case VALUE_AT_EXPRESSION:
	case VALUE_EXPRESSION:
		return state_evaluate(state, rule->expression, ret);
	case VALUE_UNDEFINED:
		break;
	}
	return state_fail(state, STOP_BAD_UNWIND_INFO);
}

static bool is_in_memory(const struct value_rule *rule)
{
	return rule->kind == VALUE_AT_CFA || rule->kind == VALUE_AT_EXPRESSION;
}

static inline void restore_from(struct walk *walk, uint64_t address, uint8_t number,
				struct registers *caller)
{
	struct unwind_state *state = walk->state;
	uint64_t value;

	if (likely(state_read(state, address, state->arch->word_size, &value))) {
		registers_set(caller, number, value);
	} else if (address >= state->stack.address) {
		caller->known &= ~BIT(number);
		walk->beyond_dump |= BIT(number);
		walk->beyond_dump_reason = state->failure;
	}
	/* Otherwise an epilogue has popped it: gcc's CFI goes on pointing below the stack pointer.
	 */
}

/* Nearly every frame takes this way. */
static inline bool restore_slots(struct walk *walk)
{
	struct unwind_state *state = walk->state;
	const struct unwind_rule *rule = walk->rule;
	uint64_t cfa = state->cfa;

	if (!state_read(state, offset_from(state, cfa, rule->return_address.offset),
			state->arch->word_size, &state->registers.pc))
		return false;
	for (size_t i = 0; i < rule->saved_count; i++)
		restore_from(walk, offset_from(state, cfa, rule->saved[i].offset),
			     (uint8_t)rule->saved[i].target, &state->registers);
	registers_set(&state->registers, state->arch->sp, cfa);
	return true;
}

static bool restore_by_any_rule(struct walk *walk)
{
	struct unwind_state *state = walk->state;
	const struct unwind_rule *rule = walk->rule;
	struct registers caller = state->registers;

	if (!compute(state, &rule->return_address, &caller.pc))
		return false;
	if (is_in_memory(&rule->return_address) &&
	    !state_read(state, caller.pc, state->arch->word_size, &caller.pc))
		return false;
	registers_set(&caller, state->arch->sp, state->cfa);
	for (size_t i = 0; i < rule->saved_count; i++) {
		const struct value_rule *saved = &rule->saved[i];
		uint64_t value;

		if (!compute(state, saved, &value))
			caller.known &= ~BIT(saved->target);
		else if (is_in_memory(saved))
			restore_from(walk, value, (uint8_t)saved->target, &caller);
		else
			registers_set(&caller, (uint8_t)saved->target, value);
	}
	state->registers = caller;
	return true;
}

static bool check_frame_pointer(struct walk *walk)
{
	struct unwind_state *state = walk->state;
	const struct arch *arch = state->arch;
	uint64_t fp = state->registers.value[arch->fp];
	bool came_by_chain = walk->frame.via == VIA_FRAME_POINTER &&
			     walk->rule->stop_if_wrong != STOP_MISSING_IMAGE;

	if (!fp && (came_by_chain || (walk->rule->flags & RULE_AT_ENTRY)))
		return state_fail(state, STOP_COMPLETE);
	if (fp % arch->word_size || fp - walk->frame.sp > MAX_FRAME_SIZE)
		return state_fail(state, walk->rule->stop_if_wrong);
	/* Nothing tells where the function has put the others. */
	state->registers.known &= BIT(arch->sp) | BIT(arch->fp);
	return true;
}

static inline bool find_cfa(struct walk *walk)
{
	struct unwind_state *state = walk->state;
	const struct value_rule *cfa = &walk->rule->cfa;

	if (likely(cfa->kind == VALUE_REGISTER_PLUS && registers_has(&state->registers, cfa->base)))
		state->cfa = offset_from(state, state->registers.value[cfa->base], cfa->offset);
	else if (!compute(state, cfa, &state->cfa))
		return false;
	if (unlikely(rule_is_guess(walk->rule)))
		return check_frame_pointer(walk);
	/* A signal handler may have a stack of its own; a leaf need not have used any. */
	if (likely(state->cfa > walk->frame.sp) || (walk->rule->flags & RULE_SIGNAL_FRAME) ||
	    (state->cfa == walk->frame.sp && !walk->frame.is_return_address))
		return true;
	return state_fail(state, STOP_BAD_UNWIND_INFO);
}

static inline void look_up_frame(struct walk *walk)
{
	struct frame *frame = &walk->frame;
	struct code_info code =
		walk->space->find(walk->space, frame->ip - frame->is_return_address);

	frame->site = code.site;
	walk->rule = code.rule;
	/* A handler "returns" to the start of the trampoline, which no call precedes. */
	if (unlikely(code.rule && (code.rule->flags & RULE_SIGNAL_FRAME) &&
		     frame->is_return_address)) {
		frame->site = walk->space->find(walk->space, frame->ip).site;
		frame->is_return_address = false;
	}
}

/* Moves on to the caller, or says in the state why not. */
static inline bool step(struct walk *walk)
{
	struct unwind_state *state = walk->state;
	const struct unwind_rule *rule = walk->rule;

	if (unlikely(rule->flags & (RULE_OUTERMOST | RULE_FAULTY)))
		return state_fail(state,
				  rule->flags & RULE_FAULTY ? STOP_BAD_UNWIND_INFO : STOP_COMPLETE);
	if (!find_cfa(walk) || !(likely(rule->flags & RULE_ONLY_SLOTS) ? restore_slots(walk)
								       : restore_by_any_rule(walk)))
		return false;
	if (unlikely(!state->registers.pc) && !rule_is_guess(rule))
		return state_fail(state, STOP_COMPLETE);
	walk->frame = (struct frame){
		.ip = state->registers.pc,
		.sp = state->registers.value[state->arch->sp],
		.via = (uint8_t)rule->via,
		.is_return_address = !(rule->flags & RULE_SIGNAL_FRAME),
	};
	look_up_frame(walk);
	return likely(walk->rule) ||
	       state_fail(state, rule_is_guess(rule) ? rule->stop_if_wrong : STOP_UNMAPPED_ADDRESS);
}

static void start(struct walk *walk)
{
	const struct registers *registers = &walk->state->registers;
	uint8_t sp = walk->state->arch->sp;

	walk->frame =
		(struct frame){ .ip = registers->pc,
				.sp = registers_has(registers, sp) ? registers->value[sp] : 0 };
	look_up_frame(walk);
	if (!walk->rule || !rule_is_guess(walk->rule))
		return;

	/* Inside sigreturn, the address is just past the trampoline, whose last instruction it was.
	 */
	struct code_info before = walk->space->find(walk->space, registers->pc - 1);
	if (before.rule && (before.rule->flags & RULE_SIGNAL_FRAME)) {
		walk->frame.site = before.site;
		walk->frame.is_return_address = true;
		walk->rule = before.rule;
	}
}

static enum stop_reason explain_failure(const struct walk *walk)
{
	const struct unwind_state *state = walk->state;

	if (state->failure != STOP_MISSING_REGISTER)
		return state->failure;
	if (walk->beyond_dump & ~state->registers.known)
		return walk->beyond_dump_reason;
	return rule_is_guess(walk->rule) ? walk->rule->stop_if_wrong : STOP_MISSING_REGISTER;
}

bool unwind_stack(struct unwind_state *state, struct unwind_space *space, size_t limit,
		  frame_list *frames, enum stop_reason *stop_ret)
{
	struct walk walk = { .state = state, .space = space };
	/* Each real frame takes a word of the stack, so more than this many are a loop. */
	size_t most = state->stack.bytes.size / state->arch->word_size + 2;

	if (!vec_reserve(frames, most))
		return false;
	start(&walk);
	for (size_t count = 1;; count++) {
		frames->data[frames->len++] = walk.frame;
		if (unlikely(!walk.rule || !walk.frame.sp))
			*stop_ret = walk.rule ? STOP_MISSING_REGISTER : STOP_UNMAPPED_ADDRESS;
		else if (!step(&walk))
			*stop_ret = explain_failure(&walk);
		else if (unlikely(count == limit || count == most))
			*stop_ret = count == limit ? STOP_MAX_STACK : STOP_BAD_UNWIND_INFO;
		else
			continue;
		return true;
	}
}
