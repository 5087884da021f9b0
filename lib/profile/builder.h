/*
 * Fills a profile. Whoever builds one appends its locations, its timeline and its missing files
 * directly. Functions that return NULL or false have run out of memory.
 */
#pragma once

#include "profile/profile.h"

/* A zeroed one may be deinitialized. */
struct profile_builder {
	struct profile *profile;
	struct table stacks, origins;
	struct table modules, locations; /* for profile_builder_merge() */
};

MUST_CHECK bool profile_builder_init(struct profile_builder *builder, struct string_pool *strings,
				     uint32_t kept, size_t max_frames);

/* Destroys the profile too, unless that was taken. */
void profile_builder_deinit(struct profile_builder *builder);

/* Adds a copy, with a reference of its own to the lookup if there is one. */
struct error *profile_builder_add_module(struct profile_builder *builder, struct module module,
					 const struct module **ret);

/* Adds a copy, with the cost of all its samples before any filter. */
MUST_CHECK bool profile_builder_add_counter(struct profile_builder *builder,
					    const struct counter *counter, struct cost unfiltered);

/* Makes one that is there stand for another kind of core too, under the interned `name`. */
void profile_builder_join_counter(struct profile_builder *builder, uint32_t index, const char *name,
				  struct cost unfiltered);

const struct origin *profile_builder_origin(struct profile_builder *builder, struct origin origin);

struct stack_key {
	const struct origin *origin; /* from the builder */
	const uint32_t *locations;
	uint32_t depth;
	uint8_t stop, state;
	uint16_t repairs;
	uint64_t hash; /* see stack_hash() */
	const struct waker *waker;
};

static inline uint64_t hash_locations(const uint32_t *locations, uint32_t depth)
{
	return hash_bytes(locations, depth * sizeof(*locations), 0);
}

static inline uint64_t stack_hash(uint64_t hash_of_locations, const struct origin *origin)
{
	return hash_of_locations ^ hash_u64((uintptr_t)origin);
}

/* The stack to add a sample's cost to. */
struct stack *profile_builder_stack(struct profile_builder *builder, const struct stack_key *key);

/* Adds all of another builder's profile, which has the same pool of strings. */
struct error *profile_builder_merge(struct profile_builder *builder, const struct profile *part);

/* Works out the totals and the functions, and hands the profile over. */
struct error *profile_finish(struct profile_builder *builder, struct function_options options,
			     struct profile **ret);
