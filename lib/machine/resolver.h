/* From run-time addresses to sites and rules: what the walker sees of a process. One per thread. */
#pragma once

#include "machine/calls.h"
#include "unwind/walk.h"

#define SITE_CACHE_BITS 15

#define CALLEE_CACHE_SIZE 512

/* What was found out about a site, so that the next chain through it need not look again. */
enum site_trait {
	TRAIT_HAS_RULE = 1 << 0, /* which the next four are about */
	TRAIT_NO_FRAME = 1 << 1,
	TRAIT_NO_FRAME_AS_CALLER = 1 << 2,
	TRAIT_OUTERMOST = 1 << 3,
	TRAIT_SWITCHES_STACKS = 1 << 4,
	TRAIT_CALL_SHIFT = 5, /* the rest is the kind of the call before it, plus one */
};

/* All that a frame needs, so that it touches neither the site nor a lock. */
struct cached_site {
	uint64_t offset;
	struct code_info
		code; /* its rule is filled in on demand; its owner is the dso's index + 1 */
};

struct cached_callee {
	uint64_t space_serial, return_address;
	struct callee callee;
};

struct resolver {
	struct cached_site cache[1 << SITE_CACHE_BITS];
	struct cached_callee callees[CALLEE_CACHE_SIZE];
	struct unwind_space unwind_space;
	const struct space *space;
	const struct arch *arch;
	struct mapping last_hit;  /* callers tend to lie in the same mapping */
	struct code_info unknown; /* stands for every address outside the mappings */
	struct error *error;	  /* the first one; from then on results are not to be trusted */
};

/* NULL if memory ran out. */
struct resolver *resolver_create(struct site *unknown);

/* Accepts NULL. */
void resolver_destroy(struct resolver *resolver);

/* Empties its caches, for when dsos have been destroyed. */
static inline void resolver_forget(struct resolver *resolver)
{
	memset(resolver->cache, 0, sizeof(resolver->cache));
	memset(resolver->callees, 0, sizeof(resolver->callees));
}

/* Consumes `err`, and keeps it if it is the first. Accepts NULL. */
void resolver_note_error(struct resolver *resolver, struct error *err);

static inline struct error *resolver_take_error(struct resolver *resolver)
{
	struct error *err = resolver->error;

	resolver->error = NULL;
	return err;
}

static inline void resolver_enter(struct resolver *resolver, const struct space *space,
				  const struct arch *arch)
{
	resolver->space = space;
	resolver->last_hit.end = resolver->last_hit.start;
	resolver->arch = arch;
}

/* For resolver_find() only. */
struct code_info *resolver_fill(struct resolver *resolver, struct cached_site *slot,
				struct dso *dso, uint64_t offset);

static inline struct cached_site *resolver_slot(struct resolver *resolver, const struct dso *dso,
						uint64_t offset)
{
	return &resolver->cache[hash_u64(offset + ((uint64_t)dso->index << 32)) >>
				(64 - SITE_CACHE_BITS)];
}

static inline bool slot_holds(const struct cached_site *slot, const struct dso *dso,
			      uint64_t offset)
{
	return slot->offset == offset && slot->code.owner == dso->index + 1;
}

/* Starts to load what resolver_find() will need for `address` in `space`. */
static ALWAYS_INLINE void resolver_prefetch(struct resolver *resolver, const struct space *space,
					    uint64_t address)
{
	const struct mapping *mapping = space_find(space, address);

	if (mapping)
		prefetch(resolver_slot(resolver, mapping->dso, mapping_offset_of(mapping, address)),
			 0, 1);
}

/* The site at `address`, valid until the next call. Its rule may be missing. */
static ALWAYS_INLINE struct code_info *resolver_find(struct resolver *resolver, uint64_t address)
{
	const struct mapping *mapping = &resolver->last_hit;

	if (address - mapping->start >= mapping->end - mapping->start) {
		mapping = space_find(resolver->space, address);
		if (unlikely(!mapping))
			return &resolver->unknown;
		resolver->last_hit = *mapping;
	}

	uint64_t offset = mapping_offset_of(mapping, address);
	struct cached_site *slot = resolver_slot(resolver, mapping->dso, offset);
	if (likely(slot_holds(slot, mapping->dso, offset)))
		return &slot->code;
	return resolver_fill(resolver, slot, mapping->dso, offset);
}

/* NULL outside the mappings. The architecture must be known. */
const struct unwind_rule *resolver_rule(struct resolver *resolver, uint64_t address);

/* Never NULL unless there is an error. */
const struct description *resolver_describe(struct resolver *resolver, struct site *site);

/* For the two below only. Each finds out more, and adds it to the frame's traits. */
void resolver_learn_rule(struct resolver *resolver, struct frame *frame);
void resolver_learn_call(struct resolver *resolver, struct frame *frame);

/* Whether the rule at a frame of a recorded chain has this trait. */
static inline bool resolver_has_trait(struct resolver *resolver, struct frame *frame,
				      enum site_trait trait)
{
	if (unlikely(!(frame->traits & TRAIT_HAS_RULE)))
		resolver_learn_rule(resolver, frame);
	return frame->traits & trait;
}

/* Whether the function has no place in the chain of frame pointers there. */
static inline bool resolver_lacks_frame(struct resolver *resolver, struct frame *frame)
{
	return resolver_has_trait(resolver, frame,
				  frame->is_return_address ? TRAIT_NO_FRAME_AS_CALLER
							   : TRAIT_NO_FRAME);
}

/* What comes before its return address. */
static inline enum call_kind resolver_call(struct resolver *resolver, struct frame *frame)
{
	if (unlikely(!(frame->traits >> TRAIT_CALL_SHIFT)))
		resolver_learn_call(resolver, frame);
	return (enum call_kind)((frame->traits >> TRAIT_CALL_SHIFT) - 1);
}

/* See site_find_callee(). */
struct callee resolver_callee(struct resolver *resolver, struct frame *frame);
