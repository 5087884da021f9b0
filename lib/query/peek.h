/* Functions between their callers and their callees. */
#pragma once

#include "query/pattern.h"
#include "query/places.h"

/* The stacks that have one function directly above another, each counted once. */
struct call_cost {
	const struct place *place; /* the other function */
	struct cost cost;
	const struct stack *last_stack;
};

typedef VEC(struct call_cost *) call_list;

/* A function's calls to itself are left out. The lists start with the costliest. */
struct peeked {
	const struct place *place;
	struct tally tally;
	call_list callers, callees;
};

/* A zeroed one is empty. */
struct peek {
	VEC(struct peeked *) functions; /* the costliest first, with what it calls */
	struct arena arena;
};

typedef VEC(struct pattern *) pattern_list;

struct peek_request {
	const struct places *places; /* by dso and symbol */
	const pattern_list *patterns;
	uint32_t counter;
	enum weight weight;
	const struct function *function; /* the only one, in place of patterns; may be NULL */
};

/* Of each function that any pattern matches. Call peek_deinit() even after an error. */
struct error *peek_build(struct peek *peek, const struct peek_request *request);
void peek_deinit(struct peek *peek);

/* Whether the pattern matches any function of the profile. */
bool pattern_matches_any(const struct pattern *pattern, const struct profile *profile);
