/*
 * Frames as some keys see them: with the key `symbol`, all
 * addresses of a function are one place.
 */
#pragma once

#include "query/keys.h"

struct place {
	const struct function *function; /* NULL unless a key tells functions apart */
	const char *dso;		 /* NULL unless that is a key */
	uint32_t index;			 /* dense, but it differs from run to run */
	uint8_t key_count;

	/* Each holds wherever it was seen. */
	bool is_inlined, in_kernel, is_generated, is_windows, is_unknown;
	bool is_in_system_image;
	bool is_system; /* see is_system_code(); only if it has a function */

	struct key_value values[]; /* in the order of the keys; zeroed for those of the sample */
};

struct places {
	const struct profile *profile;
	struct key_list keys;
	uint32_t count;

	VEC(const struct place *) frames; /* of all locations, one after the other */
	uint32_t *starts;		  /* in that, by location; and one for the end */
	struct table tails;		  /* by path */
	struct arena arena;
};

/* The profile is borrowed. Call places_deinit() even after an error. */
struct error *places_init(struct places *places, const struct profile *profile,
			  struct key_list keys);
void places_deinit(struct places *places);

typedef VEC(const struct place *) place_stack;

/* Sets `frames` to the places of a stack, the leaf first. False if memory ran out. */
MUST_CHECK bool places_of_stack(const struct places *places, const struct stack *stack,
				place_stack *frames);

/* The place that has its self cost. */
static inline const struct place *self_place(const struct places *places, const struct stack *stack)
{
	struct frame_position self = self_position(places->profile, stack);

	return places->frames.data[places->starts[stack->locations[self.depth]] + self.index];
}

/* The value of key number `index`. What that key does not look at may be NULL. */
static inline struct key_value value_of_key(const struct places *places, size_t index,
					    const struct origin *origin, const struct place *place)
{
	const struct key *key = places->keys.data[index];

	return key->of_sample ? key->of_sample(origin, index) : place->values[index];
}

/* The last component of a path that is a value, with as many more as tell it from the others. */
const char *places_path_tail(const struct places *places, const char *path);

/* Orders by name, the same in every run. */
int compare_places(const struct place *a, const struct place *b);
int compare_origins(const struct origin *a, const struct origin *b);

struct tally {
	struct cost self;
	/* With what it calls. A stack counts once, however often it passes through. */
	struct cost total;
	const struct stack *last_stack;
};

static inline void add_to_tally(struct tally *tally, const struct stack *stack, bool is_self)
{
	if (is_self)
		cost_add(&tally->self, stack->cost);
	if (tally->last_stack != stack)
		cost_add(&tally->total, stack->cost);
	tally->last_stack = stack;
}
