#include "profile/repair.h"

#include "capture/sample.h"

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

static void insert_caller(struct chain_part *part, struct frame caller)
{
	const struct code_info *code =
		resolver_find(part->resolver, caller.ip - caller.is_return_address);

	if (code == &part->resolver->unknown)
		return;
	caller.site = code->site;
	caller.site_id = code->site_id;
	memmove(frame_at(part, 2), frame_at(part, 1), (length_of(part) - 1) * sizeof(struct frame));
	*frame_at(part, 1) = caller;
	part->frames->len++;
}

/* The rule for the innermost frame, unless that is a guess. */
static const struct unwind_rule *leaf_rule(const struct chain_part *part)
{
	const struct frame *leaf = frame_at(part, 0);
	const struct unwind_rule *rule =
		leaf->in_kernel ? NULL : resolver_rule(part->resolver, leaf->ip);

	return rule && !rule_is_guess(rule) ? rule : NULL;
}

static void restore_caller_from_link(struct chain_part *part)
{
	struct resolver *resolver = part->resolver;
	const struct arch *arch = resolver->arch;
	const struct unwind_rule *rule = leaf_rule(part);
	struct registers registers;

	if (!rule || !(rule->flags & RULE_NO_FRAME))
		return;
	sample_registers(part->sample, arch, &registers);
	if (!registers_has(&registers, arch->link))
		return;

	uint64_t link = registers.value[arch->link] & ~(uint64_t)arch->mode_bits;
	insert_caller(part,
		      (struct frame){ .ip = strip_signature(arch, &resolver->unwind_space, link),
				      .via = VIA_LINK_REGISTER,
				      .is_return_address = true });
}

static bool is_in_same_function(struct resolver *resolver, struct site *a, struct site *b)
{
	const struct description *first = resolver_describe(resolver, a),
				 *second = resolver_describe(resolver, b);

	return first && second && a->dso == b->dso && first->frames[first->count - 1].function &&
	       first->address - first->symbol_offset == second->address - second->symbol_offset;
}

/*
 * The chain has the link register, and then the slot in which a function with a frame saves it.
 * Whichever of the two does not hold the leaf's return address is stale, or a double.
 */
static void drop_stale_link(struct chain_part *part)
{
	const struct unwind_rule *rule = leaf_rule(part);
	const struct frame *leaf = frame_at(part, 0), *link = frame_at(part, 1);
	bool has_slot = length_of(part) > 2;

	if (!rule) {
		if ((has_slot && link->ip == link[1].ip) || link->ip == leaf->ip ||
		    is_in_same_function(part->resolver, leaf->site, link->site))
			remove_frame(part, 1);
	} else if (!(rule->flags & RULE_NO_FRAME)) {
		remove_frame(part, 1);
	} else if (has_slot && (rule->cfa.base != part->resolver->arch->sp || rule->cfa.offset)) {
		remove_frame(part, 2);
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

void repair_chain(struct chain_part *part)
{
	const struct arch *arch = part->resolver->arch;

	if (arch->chains_have_link && length_of(part) > 1) {
		drop_stale_link(part);
		part->is_complete = !vec_last(part->frames)->ip;
	} else if (arch_has_link(arch) && part->sample->user_word_size) {
		restore_caller_from_link(part);
	}
	if (arch_has_link(arch))
		drop_zeros(part);
}
