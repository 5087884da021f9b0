#include "unwind/walk.h"

#include "unwind/scan.h"

/* A frame pointer further away than this points to something else than the stack. */
#define MAX_FRAME_SIZE MIB

#define MAX_SAVED_REGISTERS 6
#define LARGE_FUNCTION (16 * KIB)
/* A walk that has run past the start of a fiber does not get far. */
#define MOST_FRAMES_PAST_FIBER 3
#define MAX_STACK_ALIGNMENT 4096
#define MAX_PUSHED_ARGUMENTS KIB

/* Each frame's place depends on the last, so without help every one would wait for memory. */
#define PREFETCH_AHEAD KIB

struct walk {
	struct unwind_state *state;
	struct unwind_space *space;
	struct frame *frame; /* the current one, in its place in the list */
	const struct unwind_rule *rule;
	bool crossed_missing_image;	/* by a guess that may well have skipped frames */
	bool has_skipped;		/* frames, as the stack itself shows */
	uint32_t last_flags, all_flags; /* of the rules that have led here */
	uint64_t first_realigning;	/* that register of the first frame; 0 if unknown */
	uint64_t beyond_dump; /* registers that are unknown because they were saved out of reach */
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
	case VALUE_AT_REGISTER:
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
	return rule->kind == VALUE_AT_CFA || rule->kind == VALUE_AT_REGISTER ||
	       rule->kind == VALUE_AT_EXPRESSION;
}

static bool fetch(struct unwind_state *state, const struct value_rule *rule, uint64_t *ret)
{
	return compute(state, rule, ret) &&
	       (!is_in_memory(rule) || state_read(state, *ret, state->arch->word_size, ret));
}

/*
 * For a register that was saved outside the dump. Below it, an epilogue has popped the value back,
 * while gcc's CFI goes on pointing there.
 */
static bool is_lost(struct walk *walk, uint64_t address, uint32_t number)
{
	if (address < walk->state->stack.address)
		return false;
	walk->beyond_dump |= BIT(number);
	return true;
}

/* Nearly every frame takes this way. */
static inline bool restore_slots(struct walk *walk)
{
	struct unwind_state *state = walk->state;
	const struct unwind_rule *rule = walk->rule;
	const struct stack_dump stack = state->stack; /* a copy stays in registers */
	uint64_t cfa = state->cfa, position = cfa - stack.address, known = state->registers.known;
	size_t word_size = state->arch->word_size;

	if (!state_read(state, offset_from(state, cfa, rule->return_address.offset), word_size,
			&state->registers.pc))
		return false;
	for (const struct value_rule *saved = rule->saved, *end = saved + rule->saved_count;
	     saved < end; saved++) {
		struct cursor slot = cursor_at(
			stack.bytes, position + (uint64_t)(int64_t)saved->offset, stack.big_endian);
		uint64_t value = cursor_uint(&slot, word_size);

		if (likely(cursor_ok(&slot))) {
			state->registers.value[saved->target] = value;
			known |= BIT(saved->target);
		} else if (is_lost(walk, offset_from(state, cfa, saved->offset), saved->target)) {
			known &= ~BIT(saved->target);
		}
	}
	state->registers.known = known;
	registers_set(&state->registers, state->arch->sp, cfa);
	prefetch(stack.bytes.data, (size_t)position + PREFETCH_AHEAD, 3 * CACHE_LINE);
	return true;
}

static bool restore_by_any_rule(struct walk *walk)
{
	struct unwind_state *state = walk->state;
	const struct unwind_rule *rule = walk->rule;
	struct registers caller = state->registers;

	/*
	 * A function that has made a call cannot still have its own
	 * return address in that register.
	 */
	if (walk->frame->is_return_address && rule->return_address.kind == VALUE_REGISTER_PLUS &&
	    rule->return_address.base == state->arch->link)
		return state_fail(state, STOP_BAD_UNWIND_INFO);
	if (!fetch(state, &rule->return_address, &caller.pc))
		return false;
	registers_set(&caller, state->arch->sp, state->cfa);
	for (size_t i = 0; i < rule->saved_count; i++) {
		const struct value_rule *saved = &rule->saved[i];
		uint64_t place, value;
		bool is_computed = compute(state, saved, &place);

		if (is_computed && !is_in_memory(saved))
			registers_set(&caller, (uint8_t)saved->target, place);
		else if (is_computed && state_read(state, place, state->arch->word_size, &value))
			registers_set(&caller, (uint8_t)saved->target, value);
		else if (!is_computed || is_lost(walk, place, saved->target))
			caller.known &= ~BIT(saved->target);
	}
	state->registers = caller;
	return true;
}

static bool check_frame_pointer(struct walk *walk)
{
	struct unwind_state *state = walk->state;
	const struct arch *arch = state->arch;
	bool is_back_chain = arch->frame_chain == CHAIN_BACK_POINTER;
	uint64_t fp = is_back_chain ? state->cfa : state->registers.value[arch->fp];
	bool came_by_chain = (is_back_chain || walk->frame->via == VIA_FRAME_POINTER) &&
			     walk->rule->stop_if_wrong != STOP_MISSING_IMAGE &&
			     !(walk->rule->flags & (RULE_IS_GENERATED | RULE_HAS_CALLER));

	if (!fp && (came_by_chain || (walk->rule->flags & RULE_AT_ENTRY)))
		return state_fail(state, STOP_COMPLETE);
	if (fp % arch->word_size || fp - walk->frame->sp > MAX_FRAME_SIZE)
		return state_fail(state, walk->rule->stop_if_wrong);
	walk->crossed_missing_image |= walk->rule->stop_if_wrong == STOP_MISSING_IMAGE;
	/* Nothing tells where the function has put the others. */
	state->registers.known &= arch_frame_registers(arch);
	return true;
}

/* A leaf need not use the stack. On ppc64, neither does a function that calls only the vdso. */
static bool may_be_empty(const struct walk *walk)
{
	return !walk->frame->is_return_address ||
	       (arch_has_link(walk->state->arch) && walk->frame[-1].ip != walk->frame->ip);
}

/*
 * Without the stack pointer, the frame pointer tells: it
 * points to where its old value was saved.
 */
static bool find_cfa_by_record(struct walk *walk)
{
	struct unwind_state *state = walk->state;
	const struct unwind_rule *rule = walk->rule;

	for (const struct value_rule *saved = rule->saved; saved < rule->saved + rule->saved_count;
	     saved++) {
		struct value_rule cfa = value_of_register(state->arch->fp, -saved->offset);

		if (saved->target == state->arch->fp && saved->kind == VALUE_AT_CFA)
			return compute(state, &cfa, &state->cfa);
	}
	return state_fail(state, STOP_NO_UNWIND_INFO);
}

/* The rule has given only the least that the CFA can be. */
static bool search_cfa(struct walk *walk)
{
	struct unwind_state *state = walk->state;
	uint64_t from = state->cfa - state->arch->word_size;

	state->failure = walk->rule->stop_if_wrong;

	uint64_t end = from < walk->frame->sp ? from : from + MAX_PUSHED_ARGUMENTS;
	uint64_t slot = scan_for_return(state, walk->space, walk->frame, from, end, POSSIBLE), word;

	/* In a file that is missing, no call can be seen. */
	for (; !slot && from < end && state_read(state, from, state->arch->word_size, &word);
	     from += state->arch->word_size) {
		const struct unwind_rule *rule = walk->space->find(walk->space, word - 1)->rule;

		slot = rule && rule->stop_if_wrong == STOP_MISSING_IMAGE ? from : 0;
	}
	state->cfa = slot + state->arch->word_size;
	return slot;
}

/*
 * Past a callback, the first frame that goes by its frame pointer is found by its return address.
 * Unless the call before that proves it, a plausible frame pointer must lie below it.
 */
static bool find_cfa_without_fp(struct walk *walk)
{
	struct unwind_state *state = walk->state;
	uint8_t word_size = state->arch->word_size;
	uint64_t sp = walk->frame->sp, slot, word;

	if (!(walk->all_flags & RULE_LOSES_FP) || state->failure != STOP_MISSING_REGISTER ||
	    walk->rule->cfa.kind != VALUE_REGISTER_PLUS || rule_is_guess(walk->rule))
		return false;
	slot = scan_for_return(state, walk->space, walk->frame, sp, UINT64_MAX, POSSIBLE);
	state->cfa = slot + word_size;
	return (slot && state_read(state, slot, word_size, &word) &&
		(walk->space->leads_to(walk->space, word, frame_lookup_address(walk->frame)) ==
			 CERTAIN ||
		 (state_read(state, slot - word_size, word_size, &word) &&
		  word - slot < MAX_FRAME_SIZE))) ||
	       state_fail(state, STOP_MISSING_REGISTER);
}

static inline bool find_cfa(struct walk *walk)
{
	struct unwind_state *state = walk->state;
	const struct value_rule *cfa = &walk->rule->cfa;

	if (unlikely(walk->last_flags & RULE_LOSES_SP) && cfa->base == state->arch->sp) {
		if (!find_cfa_by_record(walk))
			return false;
	} else if (likely(cfa->kind == VALUE_REGISTER_PLUS &&
			  registers_has(&state->registers, cfa->base))) {
		state->cfa = offset_from(state, state->registers.value[cfa->base], cfa->offset);
	} else if (!fetch(state, cfa, &state->cfa) && !find_cfa_without_fp(walk)) {
		return false;
	}
	if (unlikely(rule_is_guess(walk->rule)))
		return check_frame_pointer(walk);
	if (unlikely(walk->rule->flags & RULE_SEARCHES))
		return search_cfa(walk);
	/* A signal handler may have a stack of its own. */
	if (likely(state->cfa > walk->frame->sp) || (walk->rule->flags & RULE_SIGNAL_FRAME) ||
	    (state->cfa == walk->frame->sp && may_be_empty(walk)))
		return true;
	return state_fail(state, rule_needs_check(walk->rule) ? walk->rule->stop_if_wrong
							      : STOP_BAD_UNWIND_INFO);
}

/* Sets the frame's site, and returns the rule there. */
static inline const struct unwind_rule *place_frame(const struct walk *walk, struct frame *frame)
{
	const struct code_info *code =
		walk->space->find(walk->space, frame->ip - frame->is_return_address);

	frame->site = code->site;
	frame->site_id = code->site_id;
	return code->rule && unlikely(code->rule->for_caller) && frame->is_return_address
		       ? code->rule->for_caller
		       : code->rule;
}

static inline void look_up_frame(struct walk *walk)
{
	walk->rule = place_frame(walk, walk->frame);
	/* A handler "returns" to the start of the trampoline, which no call precedes. */
	if (unlikely(is_signal_frame(walk->rule) && walk->frame->is_return_address)) {
		walk->frame->is_return_address = false;
		place_frame(walk, walk->frame);
	}
}

/* The signature takes whatever bits the kernel leaves free, and nothing says how many those are. */
uint64_t strip_signature(const struct arch *arch, struct unwind_space *space, uint64_t address)
{
	for (const uint8_t *width = arch->address_widths; width && *width; width++) {
		uint64_t stripped = address & (BIT(*width) - 1);

		if (space->find(space, stripped - 1)->rule)
			return stripped;
	}
	return address;
}

/* For a return address that leads nowhere as it is. */
static void look_up_again(struct walk *walk)
{
	struct frame *frame = walk->frame;

	if (is_uretprobe_trampoline(walk->space->find(walk->space, frame->ip)->rule))
		frame->is_return_address = false; /* It is the first byte of its mapping. */
	else
		frame->ip = strip_signature(walk->state->arch, walk->space, frame->ip);
	look_up_frame(walk);
}

static bool ends_here(const struct unwind_state *state, const struct unwind_rule *rule)
{
	uint8_t result = state->arch->result;

	return !(rule->flags & RULE_IN_CLONE) ||
	       (registers_has(&state->registers, result) && !state->registers.value[result]);
}

/*
 * To realign a stack, gcc moves the stack pointer and then copies the return address, so that frame
 * pointers still work. But the caller's stack pointer is then in a register, or among the saved
 * ones, where it is known by the original return address below it.
 */
static void undo_realignment(struct walk *walk)
{
	struct unwind_state *state = walk->state;
	uint8_t word_size = state->arch->word_size;
	uint64_t sp = walk->first_realigning, original;

	for (uint64_t slot = 3; slot <= 3 + MAX_SAVED_REGISTERS; slot++) {
		if (sp - state->cfa - 1 < MAX_STACK_ALIGNMENT &&
		    state_read(state, sp - word_size, word_size, &original) &&
		    original == walk->frame->ip) {
			walk->frame->sp = sp;
			registers_set(&state->registers, state->arch->sp, sp);
			return;
		}
		state_read(state, state->cfa - slot * word_size, word_size, &sp);
	}
}

/* Whether `word` returns into a function that keeps a frame pointer, and that `outer` may enter. */
static bool may_own_frame(const struct walk *walk, uint64_t word, struct call outer)
{
	const struct arch *arch = walk->state->arch;
	const struct unwind_rule *rule = walk->space->find(walk->space, word - 1)->rule;

	if (!rule || !rule_is_from_table(rule) || rule->cfa.kind != VALUE_REGISTER_PLUS ||
	    rule->cfa.base != arch->fp)
		return false;

	enum call_kind kind = walk->space->call_before(walk->space, word).kind;
	if (outer.kind != CALL_DIRECT)
		return kind == CALL_INDIRECT;
	return (kind == CALL_INDIRECT || kind == CALL_DIRECT) &&
	       word - (walk->frame->ip + (uint64_t)(int64_t)outer.distance) < LARGE_FUNCTION;
}

/*
 * Code that sets up no frame pointer leaves that of some caller, and a step along it skips all
 * frames up to that one. Its return address then lies in what was taken for a single frame.
 */
static bool has_skipped_owner(const struct walk *walk, struct call outer)
{
	struct unwind_state *state = walk->state;
	size_t word_size = state->arch->word_size;
	uint64_t word;

	for (uint64_t slot = walk->frame[-1].sp;
	     slot + 2 * word_size < walk->frame->sp && state_read(state, slot, word_size, &word);
	     slot += word_size) {
		if (may_own_frame(walk, word, outer))
			return true;
	}
	return false;
}

/* Holds the new frame, which `rule` has led to, against the call before its return address. */
static bool check_caller(struct walk *walk, const struct unwind_rule *rule)
{
	struct call call = { CALL_UNKNOWN, 0 };

	if (walk->rule && walk->frame->is_return_address && !(walk->rule->flags & RULE_OUTERMOST))
		call = walk->space->call_before(walk->space, walk->frame->ip);
	if (!walk->rule || call.kind == CALL_NONE)
		return state_fail(walk->state, rule->stop_if_wrong);
	if (arch_has_link(walk->state->arch))
		return true;
	/* A frame pointer still leads to a live frame, but any other slot may be long stale. */
	if (call.kind == CALL_DIRECT && !(rule->flags & RULE_IS_GENERATED) &&
	    walk->space->leads_to(walk->space, walk->frame->ip,
				  frame_lookup_address(walk->frame - 1)) == IMPOSSIBLE) {
		if (!rule_is_guess(rule))
			return state_fail(walk->state, rule->stop_if_wrong);
		walk->has_skipped = true;
	}
	/* The next frame pointer is found without the stack pointer, but a search starts at it. */
	if (rule_is_guess(walk->rule) && !walk->state->scans)
		return true;
	if (rule_is_guess(rule) && rule->stop_if_wrong != STOP_MISSING_IMAGE &&
	    !walk->has_skipped && rule_is_from_table(walk->rule))
		walk->has_skipped = has_skipped_owner(walk, call);
	if (rule_is_guess(rule) || (rule->flags & RULE_MAY_REALIGN))
		undo_realignment(walk);
	return true;
}

/* Moves on to the caller, or says in the state why not. */
static ALWAYS_INLINE bool step(struct walk *walk)
{
	struct unwind_state *state = walk->state;
	const struct unwind_rule *rule = walk->rule;

	if (unlikely(walk->last_flags & RULE_IN_DISPATCHER))
		return state_fail(state, STOP_WINDOWS_SYSCALL);
	if (unlikely(rule->flags & RULE_IS_GENERATED))
		state->last_guess = walk->frame->site;
	if (unlikely(rule->flags & (RULE_OUTERMOST | RULE_IN_CLONE | RULE_DEAD_END)) &&
	    ends_here(state, rule))
		return state_fail(state, rule->flags & RULE_DEAD_END ? rule->stop_if_wrong
								     : STOP_COMPLETE);
	if (!find_cfa(walk) || !(likely(rule->flags & RULE_ONLY_SLOTS) ? restore_slots(walk)
								       : restore_by_any_rule(walk)))
		return false;
	walk->all_flags |= walk->last_flags = rule->flags;
	if (unlikely(rule->flags & RULE_FORGETS))
		state->registers.known &= arch_frame_registers(state->arch);
	if (unlikely(!state->registers.pc) && !rule_needs_check(rule))
		return state_fail(state, STOP_COMPLETE);
	*++walk->frame = (struct frame){
		.ip = state->registers.pc & ~(uint64_t)state->arch->mode_bits,
		.sp = state->registers.value[state->arch->sp],
		.via = (uint8_t)rule->via,
		.is_return_address = !(rule->flags & (RULE_SIGNAL_FRAME | RULE_INTERRUPTS)),
	};
	look_up_frame(walk);
	if (unlikely(!walk->rule))
		look_up_again(walk);
	if (unlikely(rule_needs_check(rule)))
		return check_caller(walk, rule);
	return likely(walk->rule) || state_fail(state, STOP_UNMAPPED_ADDRESS);
}

/*
 * The frame pointer may be as it was, or lie just below the
 * return address. Nothing else is known.
 */
static void step_to_slot(struct walk *walk, uint64_t slot)
{
	struct unwind_state *state = walk->state;
	struct registers *registers = &state->registers;
	const struct arch *arch = state->arch;

	registers->known &= arch_frame_registers(arch);
	if (registers->value[arch->fp] - slot - 1 >= MAX_FRAME_SIZE &&
	    !state_read(state, slot - arch->word_size, arch->word_size,
			&registers->value[arch->fp]))
		registers->known &= ~BIT(arch->fp);
	state_read(state, slot, arch->word_size, &registers->pc);
	registers_set(registers, arch->sp, slot + arch->word_size);
	walk->crossed_missing_image |= walk->rule->stop_if_wrong == STOP_MISSING_IMAGE;
	walk->has_skipped |= (walk->rule->flags & RULE_IS_GENERATED) != 0;
	walk->last_flags = 0;
	state->has_scanned = true;
	*++walk->frame = (struct frame){ .ip = registers->pc,
					 .sp = registers->value[arch->sp],
					 .via = VIA_SCAN,
					 .is_return_address = true };
	look_up_frame(walk);
}

/* Whether a stack that has ended so may have more frames in the dump. */
static bool may_go_on(const struct walk *before, enum stop_reason failure)
{
	if (before->last_flags & RULE_IN_DISPATCHER ||
	    before->rule->flags & (RULE_IN_DISPATCHER | RULE_OUTERMOST))
		return false;
	if (failure == STOP_DUMP_EXHAUSTED || failure == STOP_STACK_UNREADABLE)
		return rule_needs_check(before->rule) || before->state->has_scanned;
	return failure == STOP_NO_UNWIND_INFO || failure == STOP_BAD_UNWIND_INFO ||
	       failure == STOP_UNMAPPED_ADDRESS || failure == STOP_MISSING_IMAGE ||
	       failure == STOP_MISSING_REGISTER;
}

/* How likely it is that the step just taken has found the caller. */
static enum likelihood judge_step(const struct walk *walk, const struct walk *before)
{
	if (!walk->frame->is_return_address || (before->rule->flags & RULE_SEARCHES) ||
	    (!rule_needs_check(before->rule) &&
	     !(walk->state->has_scanned && before->rule->cfa.base != walk->state->arch->sp)))
		return CERTAIN;
	return walk->space->leads_to(walk->space, walk->frame->ip,
				     frame_lookup_address(before->frame));
}

/* Searches the dump if the step fails, or if a better caller lies below the one that it guesses. */
static bool step_or_scan(struct walk *walk)
{
	struct unwind_state *state = walk->state;
	const struct walk before = *walk;
	const struct registers registers = state->registers;
	bool has_stepped = step(walk);
	enum stop_reason failure = state->failure;
	enum likelihood likelihood = has_stepped ? judge_step(walk, &before) : IMPOSSIBLE;

	if (likelihood == CERTAIN || (!has_stepped && !may_go_on(&before, failure)))
		return has_stepped;
	if (!has_stepped && (before.rule->flags & RULE_AT_ENTRY) && state->has_scanned)
		return state_fail(state, STOP_COMPLETE);

	uint64_t slot = scan_for_return(state, walk->space, before.frame, before.frame->sp,
					likelihood ? walk->frame->sp : UINT64_MAX,
					likelihood ? CERTAIN : POSSIBLE);
	state->failure = failure;
	if (!slot)
		return has_stepped;
	*walk = before;
	state->registers = registers;
	step_to_slot(walk, slot);
	return true;
}

static void start(struct walk *walk)
{
	const struct registers *registers = &walk->state->registers;
	uint8_t sp = walk->state->arch->sp;

	if (registers_has(registers, walk->state->arch->realigning))
		walk->first_realigning = registers->value[walk->state->arch->realigning];
	*walk->frame =
		(struct frame){ .ip = registers->pc,
				.sp = registers_has(registers, sp) ? registers->value[sp] : 0 };
	look_up_frame(walk);
	if (!walk->rule ||
	    !rule_is_guess(walk->rule->for_caller ? walk->rule->for_caller : walk->rule))
		return;

	/*
	 * Inside sigreturn, the address is just past the
	 * trampoline, whose last instruction it was.
	 */
	struct frame before = *walk->frame;
	before.is_return_address = true;

	const struct unwind_rule *rule = place_frame(walk, &before);
	if (is_signal_frame(rule)) {
		*walk->frame = before;
		walk->rule = rule;
	}
}

static enum stop_reason explain_failure(const struct walk *walk)
{
	const struct unwind_state *state = walk->state;

	/* The Windows stack lies too far from the Unix one for a dump to hold both. */
	if ((walk->last_flags | (walk->rule ? walk->rule->flags : 0)) & RULE_IN_DISPATCHER)
		return STOP_WINDOWS_SYSCALL;
	if (walk->crossed_missing_image && state->failure == STOP_COMPLETE)
		return STOP_MISSING_IMAGE;
	if ((walk->all_flags & RULE_LOSES_FP) && state->failure == STOP_MISSING_REGISTER)
		return STOP_WINDOWS_SYSCALL;
	if ((walk->has_skipped || (walk->all_flags & RULE_SKIPS)) &&
	    state->failure == STOP_COMPLETE)
		return STOP_FRAMES_SKIPPED;
	if (state->failure != STOP_MISSING_REGISTER)
		return state->failure;
	if (walk->beyond_dump & ~state->registers.known)
		return state->stack.is_cut ? STOP_DUMP_EXHAUSTED : STOP_STACK_UNREADABLE;
	return rule_needs_check(walk->rule) ? walk->rule->stop_if_wrong : STOP_MISSING_REGISTER;
}

/* Whatever rule covers the byte before such an address is another function's, and leads astray. */
static bool end_at_fiber_start(struct walk *walk, frame_list *frames, size_t count)
{
	for (size_t back = (size_t)min_u64(count - 1, MOST_FRAMES_PAST_FIBER); back; back--) {
		struct frame *frame = &frames->data[frames->len - back];

		if (!frame->is_return_address ||
		    walk->space->call_before(walk->space, frame->ip).kind != CALL_PLANTED)
			continue;
		frame->is_return_address = false;
		place_frame(walk, frame);
		frames->len -= back - 1;
		return true;
	}
	return false;
}

static enum stop_reason end_walk(struct walk *walk, frame_list *frames, size_t count)
{
	if (unlikely(!walk->rule || !(walk->rule->flags & RULE_OUTERMOST)) &&
	    end_at_fiber_start(walk, frames, count))
		walk->state->failure = STOP_COMPLETE;
	return explain_failure(walk);
}

bool unwind_stack(struct unwind_state *state, struct unwind_space *space, size_t limit,
		  frame_list *frames, enum stop_reason *stop_ret)
{
	struct walk walk = { .state = state, .space = space };
	/* Each real frame takes a word of the stack, so more than this many are a loop. */
	size_t most = state->stack.bytes.size / state->arch->word_size + 2;
	bool scans = state->scans && !arch_has_link(state->arch);

	if (!vec_reserve(frames, most + 1))
		return false;
	walk.frame = &frames->data[frames->len];
	state->last_guess = NULL;
	state->has_scanned = false;
	start(&walk);
	state->was_repaired = walk.rule && (walk.rule->flags & RULE_IS_REPAIR);
	for (size_t count = 1;; count++) {
		frames->len++;
		if (unlikely(!walk.rule || !walk.frame->sp))
			*stop_ret = walk.rule ? STOP_MISSING_REGISTER : STOP_UNMAPPED_ADDRESS;
		else if (!(unlikely(scans) ? step_or_scan(&walk) : step(&walk)))
			*stop_ret = end_walk(&walk, frames, count);
		else if (unlikely(count == limit || count == most))
			*stop_ret = count == limit ? STOP_MAX_STACK : STOP_BAD_UNWIND_INFO;
		else
			continue;
		return true;
	}
}
