/* The functions that stacks touch, each in the very module that has it. */
#pragma once

#include "profile/profile.h"

struct function_cost {
	const struct module *module;
	const struct function *function;
	struct cost self; /* as a report has it: without what is inlined into it */
	struct cost own;  /* with that */
};

typedef VEC(struct function_cost) function_list;

/* All that have a name or an address, the costliest first. */
struct error *list_functions(const struct profile *profile, uint32_t counter, enum weight weight,
			     function_list *list);

/* Keeps the first `most` that cost at least a hundredth of `total`, and always the hottest. */
void choose_hottest(function_list *functions, size_t most, struct cost total, enum weight weight);
