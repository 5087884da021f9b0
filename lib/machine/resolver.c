#include "machine/resolver.h"

#include <sys/mman.h>

void resolver_note_error(struct resolver *resolver, struct error *err)
{
	if (resolver->error)
		error_free(err);
	else
		resolver->error = err;
}

struct code_info *resolver_fill(struct resolver *resolver, struct cached_site *slot,
				struct dso *dso, uint64_t offset)
{
	/* What a slot held last gets a second chance in the other half of its cache line. */
	struct cached_site *neighbour = &resolver->cache[(slot - resolver->cache) ^ 1];

	if (slot_holds(neighbour, dso, offset))
		return &neighbour->code;
	if (slot->code.owner)
		*neighbour = *slot;

	struct site *site = dso_site(dso, offset);
	if (!site) {
		resolver_note_error(resolver, error_no_memory());
		return &resolver->unknown;
	}
	*slot = (struct cached_site){
		offset, { site, site->id, (dso->index + 1) & (MAX_DSOS - 1), 0, site_rule(site) }
	};
	return &slot->code;
}

static const struct code_info *find_with_rule(struct unwind_space *space, uint64_t address)
{
	struct resolver *resolver = container_of(space, struct resolver, unwind_space);
	struct code_info *code = resolver_find(resolver, address);

	if (unlikely(!code->rule) && code != &resolver->unknown) {
		resolver_note_error(resolver, site_compile_rule(code->site, resolver->arch));
		code->rule = site_rule(code->site);
	}
	return code;
}

static struct call find_call_before(struct unwind_space *space, uint64_t return_address)
{
	struct resolver *resolver = container_of(space, struct resolver, unwind_space);
	const struct call_site *site;

	resolver_note_error(
		resolver, site_find_call(resolver_find(resolver, return_address - 1)->site, &site));
	return site->is_to_plt ? (struct call){ CALL_INDIRECT, 0 } : site->call;
}

static enum likelihood leads_to(struct unwind_space *space, uint64_t return_address,
				uint64_t address)
{
	struct resolver *resolver = container_of(space, struct resolver, unwind_space);
	const struct code_info *code = resolver_find(resolver, return_address - 1);
	struct site *site = code->site;
	const struct reach *reach;

	if (code == &resolver->unknown)
		return IMPOSSIBLE;

	struct call call = find_call_before(space, return_address);
	if (call.kind == CALL_NONE && is_signal_frame(resolver_rule(resolver, return_address - 1)))
		return POSSIBLE;
	if (call.kind != CALL_DIRECT)
		return call.kind == CALL_NONE	   ? IMPOSSIBLE
		       : call.kind == CALL_UNKNOWN ? UNLIKELY
						   : POSSIBLE;
	resolver_note_error(resolver, site_find_reach(site, &reach));
	return reach_leads_to(reach, (int64_t)(address - return_address) - call.distance);
}

struct resolver *resolver_create(struct site *unknown)
{
	/*
	 * Whole pages, so that no entry straddles cache lines;
	 * populated, as they are read before written.
	 */
	struct resolver *resolver = mmap(NULL, sizeof(*resolver), PROT_READ | PROT_WRITE,
					 MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	if (resolver == MAP_FAILED)
		return NULL;
	resolver->unwind_space =
		(struct unwind_space){ find_with_rule, find_call_before, leads_to };
	resolver->unknown = (struct code_info){ .site = unknown, .site_id = unknown->id };
	return resolver;
}

void resolver_destroy(struct resolver *resolver)
{
	if (!resolver)
		return;
	error_free(resolver->error);
	munmap(resolver, sizeof(*resolver));
}

const struct unwind_rule *resolver_rule(struct resolver *resolver, uint64_t address)
{
	return find_with_rule(&resolver->unwind_space, address)->rule;
}

const struct description *resolver_describe(struct resolver *resolver, struct site *site)
{
	if (unlikely(!site_description(site)))
		resolver_note_error(resolver, site_describe(site));
	return site_description(site);
}

static void add_traits(struct resolver *resolver, struct frame *frame, uint32_t traits)
{
	frame->traits |= (uint8_t)traits;
	resolver_find(resolver, frame->ip - frame->is_return_address)->traits |= (uint8_t)traits;
}

void resolver_learn_rule(struct resolver *resolver, struct frame *frame)
{
	const struct unwind_rule *rule =
		resolver_rule(resolver, frame->ip - frame->is_return_address);
	uint32_t flags = rule ? rule->flags : 0;
	uint32_t as_caller = rule && rule->for_caller ? rule->for_caller->flags : flags;

	add_traits(resolver, frame,
		   TRAIT_HAS_RULE | (flags & RULE_NO_FRAME ? TRAIT_NO_FRAME : 0) |
			   (as_caller & RULE_NO_FRAME ? TRAIT_NO_FRAME_AS_CALLER : 0) |
			   (flags & RULE_OUTERMOST ? TRAIT_OUTERMOST : 0) |
			   (rule_ends_with(rule, STOP_STACK_SWITCH) ? TRAIT_SWITCHES_STACKS : 0));
}

void resolver_learn_call(struct resolver *resolver, struct frame *frame)
{
	const struct call_site *call;

	resolver_note_error(resolver, site_find_call(frame->site, &call));
	add_traits(resolver, frame, (call->call.kind + 1U) << TRAIT_CALL_SHIFT);
}

struct callee resolver_callee(struct resolver *resolver, struct frame *frame)
{
	struct cached_callee *cached = &resolver->callees[frame->site_id % CALLEE_CACHE_SIZE];

	if (resolver_call(resolver, frame) != CALL_DIRECT)
		return (struct callee){ 0 };
	if (cached->return_address != frame->ip ||
	    cached->space_serial != resolver->space->serial) {
		*cached = (struct cached_callee){ .space_serial = resolver->space->serial,
						  .return_address = frame->ip };
		resolver_note_error(resolver, site_find_callee(frame->site, resolver->space,
							       frame->ip, &cached->callee));
	}
	return cached->callee;
}
