#include "stack/repair.h"

#include "capture/sample.h"

#define LARGE_FUNCTION MIB
#define MOST_FRAMES_PAST_START 4
#define LANDING_PAD_SIZE 4 /* endbr64, which a probe on a function may come after */

static size_t length_of(const struct chain_part *part)
{
	return part->frames->len - part->first;
}

static struct frame *frame_at(const struct chain_part *part, size_t index)
{
	return &part->frames->data[part->first + index];
}

static void remove_frame(struct chain_part *part, size_t index)
{
	memmove(frame_at(part, index), frame_at(part, index + 1),
		(length_of(part) - index - 1) * sizeof(struct frame));
	part->frames->len--;
}

static void insert_frame(struct chain_part *part, size_t index, struct frame frame,
			 enum repair repair)
{
	memmove(frame_at(part, index + 1), frame_at(part, index),
		(length_of(part) - index) * sizeof(struct frame));
	*frame_at(part, index) = frame;
	part->frames->len++;
	part->repairs |= (uint8_t)BIT(repair);
}

static bool is_mapped(const struct chain_part *part, const struct frame *frame)
{
	return frame->site != part->resolver->unknown.site;
}

/* The rule for the innermost frame, unless that is a guess. */
static const struct unwind_rule *leaf_rule(const struct chain_part *part)
{
	const struct frame *leaf = frame_at(part, 0);
	const struct unwind_rule *rule =
		leaf->in_kernel ? NULL : resolver_rule(part->resolver, leaf->ip);

	return rule && !rule_is_guess(rule) ? rule : NULL;
}

/* False if the sample lacks that register. */
static bool restore_caller_from_link(struct chain_part *part)
{
	struct resolver *resolver = part->resolver;
	const struct arch *arch = resolver->arch;
	struct frame caller = { .via = VIA_LINK_REGISTER, .is_return_address = true };
	struct registers registers;

	sample_registers(part->sample, arch, &registers);
	if (!registers_has(&registers, arch->link))
		return false;
	caller.ip = strip_signature(arch, &resolver->unwind_space,
				    registers.value[arch->link] & ~(uint64_t)arch->mode_bits);

	const struct code_info *code = resolver_find(resolver, caller.ip - 1);
	caller.site = code->site;
	caller.site_id = code->site_id;
	if (is_mapped(part, &caller))
		insert_frame(part, 1, caller, REPAIR_FROM_LINK);
	return true;
}

static bool is_in_same_function(struct resolver *resolver, struct site *a, struct site *b)
{
	const struct description *first = resolver_describe(resolver, a),
				 *second = resolver_describe(resolver, b);

	return first && second && a->dso == b->dso && description_outermost(first)->function &&
	       first->address - first->symbol_offset == second->address - second->symbol_offset;
}

/* Go sets up frames that its CFI does not mention. With so little on the stack, there is none. */
static bool is_surely_frameless(const struct arch *arch, const struct unwind_rule *rule)
{
	return !rule || !rule_is_from_table(rule) || arch_has_link(arch) ||
	       rule->cfa.offset <= arch->word_size || rule->saved_count;
}

/*
 * A call that leads to the leaf's own function means recursion, or else that the chain lacks
 * nothing. At a uprobe it usually means the latter, since kernels may insert the caller there.
 */
static bool has_caller_already(struct chain_part *part, struct callee callee)
{
	const struct frame *leaf = frame_at(part, 0);
	const struct counter *counter = part->sample->counter;

	if (leaf->ip - callee.ip <= LANDING_PAD_SIZE &&
	    (counter->is_tracepoint || counter->fixed_period == 1))
		return true;
	return leaf->ip - callee.ip < LARGE_FUNCTION &&
	       !is_surely_frameless(part->resolver->arch, leaf_rule(part)) &&
	       is_in_same_function(part->resolver, leaf->site, callee.site);
}

/* The entry before `index` is missing, but the call before that at `index` names its function. */
static void infer_frame(struct chain_part *part, size_t index)
{
	struct callee callee = length_of(part) > index
				       ? resolver_callee(part->resolver, frame_at(part, index))
				       : (struct callee){ 0 };

	if (!callee.site)
		part->repairs |= BIT(REPAIR_NOT_INFERRED);
	else if (index > 1 || part->resolver->arch->link_in_chains ||
		 !has_caller_already(part, callee))
		insert_frame(part, index,
			     (struct frame){ .ip = callee.ip,
					     .site = callee.site,
					     .site_id = callee.site_id,
					     .via = VIA_INFERRED },
			     REPAIR_INFERRED);
}

static void restore_caller(struct chain_part *part)
{
	if (resolver_lacks_frame(part->resolver, frame_at(part, 0)) &&
	    !(arch_has_link(part->resolver->arch) && restore_caller_from_link(part)))
		infer_frame(part, 1);
}

static void look_up_exactly(struct chain_part *part, struct frame *frame)
{
	const struct code_info *code = resolver_find(part->resolver, frame->ip);

	*frame = (struct frame){
		.ip = frame->ip, .site = code->site, .site_id = code->site_id, .via = frame->via
	};
}

/* No call precedes these, and the trampoline of a return probe starts its mapping. */
static bool is_planted(struct chain_part *part, struct frame *frame)
{
	if (is_mapped(part, frame)) {
		const struct unwind_rule *rule = resolver_rule(part->resolver, frame->ip - 1);

		return rule && (rule->flags & (RULE_SIGNAL_FRAME | RULE_OUTERMOST));
	}
	if (frame->ip % SMALLEST_PAGE ||
	    !is_uretprobe_trampoline(resolver_rule(part->resolver, frame->ip)))
		return false;

	look_up_exactly(part, frame);
	return true;
}

static bool is_garbage(struct chain_part *part, struct frame *frame)
{
	return frame->is_return_address &&
	       (!is_mapped(part, frame) || resolver_call(part->resolver, frame) == CALL_NONE) &&
	       !is_planted(part, frame);
}

/* Whether its function has saved the frame pointer to use it for something else. */
static bool spoils_chain(struct chain_part *part, const struct frame *frame)
{
	const struct arch *arch = part->resolver->arch;
	const struct unwind_rule *rule =
		resolver_rule(part->resolver, frame->ip - frame->is_return_address);

	for (size_t i = 0; rule && (rule->flags & RULE_NO_FRAME) && i < rule->saved_count; i++) {
		if (rule->saved[i].target == arch->fp)
			return rule->cfa.offset > 2 * arch->word_size;
	}
	return false;
}

/* Garbage can lead back onto the stack, and so to return addresses that are long stale. */
static void cut_garbage(struct chain_part *part)
{
	size_t end = 1;

	while (end < length_of(part) &&
	       (likely(is_mapped(part, frame_at(part, end))) ||
		!is_garbage(part, frame_at(part, end)) ||
		!resolver_lacks_frame(part->resolver, frame_at(part, end - 1))))
		end++;
	while (end > 1 && is_garbage(part, frame_at(part, end - 1)))
		end--;
	/*
	 * Coroutines and the like make up return addresses, so one in
	 * code gets the benefit of the doubt.
	 */
	while (end < length_of(part) && is_mapped(part, frame_at(part, end)) &&
	       !spoils_chain(part, frame_at(part, end - 1)))
		end++;
	/* After code without a file, addresses without a mapping may as well mean lost records. */
	if (end == length_of(part) ||
	    resolver_call(part->resolver, frame_at(part, end - 1)) == CALL_UNKNOWN)
		return;
	part->frames->len = part->first + end;
	part->stop = STOP_CHAIN_GARBAGE;
	part->repairs |= BIT(REPAIR_GARBAGE);
}

static void drop_link(struct chain_part *part, size_t index)
{
	remove_frame(part, index);
	part->repairs |= BIT(REPAIR_STALE_LINK);
}

static bool uses_no_stack(const struct arch *arch, const struct unwind_rule *rule)
{
	return rule && !rule_is_guess(rule) && rule->cfa.base == arch->sp && !rule->cfa.offset &&
	       !(rule->flags & RULE_OUTERMOST);
}

/*
 * The chain has the link register, and then the slot in which a function with a frame saves it.
 * Whichever of the two does not hold the leaf's return address is stale, or a double. The slot of a
 * function without a frame, such as one that calls only the vdso, is not read at all.
 */
static void mend_inserted_link(struct chain_part *part)
{
	const struct arch *arch = part->resolver->arch;
	const struct unwind_rule *rule = leaf_rule(part);
	const struct frame *leaf = frame_at(part, 0), *link = frame_at(part, 1);
	bool has_slot = length_of(part) > 2;

	if (!rule) {
		if ((has_slot && link->ip == link[1].ip) || link->ip == leaf->ip ||
		    is_in_same_function(part->resolver, leaf->site, link->site))
			drop_link(part, 1);
	} else if (uses_no_stack(arch, rule) && !(rule->flags & RULE_NO_FRAME)) {
		drop_link(part, 1);
		infer_frame(part, 1);
	} else if (uses_no_stack(arch, rule)) {
		if (uses_no_stack(arch, resolver_rule(part->resolver, link->ip - 1)))
			infer_frame(part, 2);
	} else if (!(rule->flags & RULE_NO_FRAME) || has_slot) {
		drop_link(part, rule->flags & RULE_NO_FRAME ? 2 : 1);
	}
}

/* Before gcc 14, a leaf saves only the frame pointer, where the kernel expects a return address. */
static bool has_short_record(const struct arch *arch, const struct unwind_rule *rule)
{
	for (size_t i = 0; rule && rule->cfa.base == arch->fp && i < rule->saved_count; i++) {
		if (rule->saved[i].target == arch->fp)
			return rule->saved[i].offset == -arch->word_size;
	}
	return false;
}

/* The kernel went on from a stale word, which is often the caller's frame pointer all the same. */
static void check_after_short_record(struct chain_part *part)
{
	struct site *callee = length_of(part) > 2
				      ? resolver_callee(part->resolver, frame_at(part, 2)).site
				      : NULL;

	if (length_of(part) <= 2 ||
	    (callee && is_in_same_function(part->resolver, callee, frame_at(part, 1)->site)))
		return;
	part->frames->len = part->first + 2;
	part->stop = STOP_CHAIN_GARBAGE;
	part->repairs |= BIT(REPAIR_GARBAGE);
}

/*
 * The link register stands in for the return address of whichever function owns the frame pointer.
 * That is no loss only if the leaf owns it, and has made no call yet.
 */
static void mend_replacing_link(struct chain_part *part)
{
	const struct arch *arch = part->resolver->arch;
	const struct unwind_rule *rule = leaf_rule(part);
	struct frame *leaf = frame_at(part, 0), *link = frame_at(part, 1);
	bool is_linked = !rule || rule->cfa.base == arch->fp ||
			 (!rule_is_from_table(rule) && !(rule->flags & RULE_NO_FRAME));
	bool is_stale = is_garbage(part, link) ||
			(!(rule && rule->return_address.kind == VALUE_REGISTER_PLUS) &&
			 is_in_same_function(part->resolver, leaf->site, link->site));

	if (is_stale) {
		drop_link(part, 1);
		infer_frame(part, 1);
		part->has_gap |= !is_linked;
	} else if (has_short_record(arch, rule)) {
		check_after_short_record(part);
	} else if (!is_linked) {
		infer_frame(part, 2);
	}
	for (size_t i = 1; i + 1 < length_of(part); i++) {
		rule = resolver_rule(part->resolver, frame_at(part, i)->ip - 1);
		part->has_gap |= frame_at(part, i)->is_return_address && rule &&
				 rule_is_from_table(rule) && rule->cfa.base != arch->fp;
	}
}

/*
 * A handler returns to the start of a trampoline. The function that the signal has interrupted is
 * in no chain. Where calls push their address, the next entry leads to it or to its caller.
 */
static void mend_signal_frames(struct chain_part *part)
{
	const struct arch *arch = part->resolver->arch;

	for (size_t i = 1; i < length_of(part); i++) {
		struct frame *frame = frame_at(part, i);

		if (likely(resolver_call(part->resolver, frame) != CALL_NONE &&
			   !arch->link_in_chains) ||
		    !frame->is_return_address ||
		    !is_signal_frame(resolver_rule(part->resolver, frame->ip - 1)))
			continue;
		look_up_exactly(part, frame);
		part->has_gap = true;
		if (!arch_has_link(arch) && i + 1 < length_of(part) &&
		    resolver_call(part->resolver, frame + 1) == CALL_DIRECT)
			infer_frame(part, ++i);
	}
}

/* A zero is a slot that was never written; the outermost frame has one. */
static void drop_zeros(struct chain_part *part)
{
	for (size_t i = length_of(part); --i;) {
		if (!frame_at(part, i)->ip)
			remove_frame(part, i);
	}
}

/* Whatever follows the first return address of a fiber is of the code that made the fiber. */
static bool end_at_fiber_start(struct chain_part *part)
{
	for (size_t i = 1; i < length_of(part); i++) {
		struct frame *frame = frame_at(part, i);

		if (likely(resolver_call(part->resolver, frame) != CALL_PLANTED))
			continue;
		look_up_exactly(part, frame);
		part->frames->len = part->first + i + 1;
		part->stop = STOP_COMPLETE;
		return true;
	}
	return false;
}

/* Go starts a thread with the frame pointer of whatever made it. */
static void end_at_outermost(struct chain_part *part)
{
	for (size_t end = length_of(part);
	     end > 1 && end + MOST_FRAMES_PAST_START > length_of(part); end--) {
		struct frame *frame = frame_at(part, end - 1);

		if (is_mapped(part, frame) &&
		    resolver_has_trait(part->resolver, frame, TRAIT_OUTERMOST)) {
			part->frames->len = part->first + end;
			return;
		}
	}
}

void repair_chain(struct chain_part *part)
{
	const struct arch *arch = part->resolver->arch;
	bool in_kernel = frame_at(part, 0)->in_kernel;

	if (arch->link_in_chains == LINK_IS_INSERTED && length_of(part) > 1) {
		mend_inserted_link(part);
		if (!vec_last(part->frames)->ip && !in_kernel)
			part->stop = STOP_COMPLETE;
	}
	if (arch_has_link(arch))
		drop_zeros(part);
	if (in_kernel)
		return;
	if (arch->link_in_chains == LINK_REPLACES_ENTRY && length_of(part) > 1)
		mend_replacing_link(part);
	if (arch->link_in_chains != LINK_IS_INSERTED && !end_at_fiber_start(part)) {
		end_at_outermost(part);
		cut_garbage(part);
	}
	if (!arch->link_in_chains)
		restore_caller(part);
	mend_signal_frames(part);
}
