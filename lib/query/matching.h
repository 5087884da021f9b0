/* Keys for what rows are told apart by, which are equal for the same thing in different builds. */
#pragma once

#include "query/comparison.h"
#include "query/places.h"

struct matcher {
	struct table images; /* by name */
	struct table shared_names,
		twin_names; /* by lasting name: see `rank` and `has_twin` of a function */
	struct arena arena;
	struct text scratch;
};

/* Call matcher_deinit() even after an error. */
struct error *matcher_init(struct matcher *matcher, const struct comparison *comparison);

/* Returns false if memory ran out while keys were made. */
bool matcher_deinit(struct matcher *matcher);

/* Each is of the keys of `places` that look at such a thing. */
uint64_t matcher_key_of_place(struct matcher *matcher, const struct places *places,
			      const struct place *place);
uint64_t matcher_key_of_origin(const struct places *places, const struct origin *origin);

/* The same for all functions of one image; 0 if all runs have the same build of that. */
uint64_t matcher_rebuilt_image(struct matcher *matcher, const struct function *function);
