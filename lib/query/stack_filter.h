/*
 * The one transform from a stack to its filtered form, for samples as they stream and for the
 * stacks of a profile. Every pattern sees the stack as it was unwound, so their order does not
 * matter.
 */
#pragma once

#include "query/pattern.h"

#define MAX_PATTERNS 64

/* The name, and the dso, of the one frame of a stack that has lost all others. */
#define HIDDEN_NAME "[hidden]"

enum pattern_role {
	PATTERN_FOCUS,	   /* each must match some frame */
	PATTERN_IGNORE,	   /* none may match any */
	PATTERN_HIDE,	   /* matching frames go */
	PATTERN_SHOW,	   /* only matching frames stay */
	PATTERN_SHOW_FROM, /* the callers of the outermost match go; a stack without one goes too */
	PATTERN_PRUNE_FROM, /* the callees of the outermost match go */
	PATTERN_ROLE_COUNT,
};

/* A zeroed one is empty. */
struct stack_filter {
	VEC(struct pattern *) patterns;
	uint64_t roles[PATTERN_ROLE_COUNT]; /* a bit for each pattern in that role */
};

struct error *stack_filter_add(struct stack_filter *filter, enum pattern_role role,
			       const char *text);
void stack_filter_deinit(struct stack_filter *filter);

/* Whether it changes stacks, and does not only choose among them. */
static inline bool stack_filter_shapes(const struct stack_filter *filter)
{
	return filter->roles[PATTERN_HIDE] | filter->roles[PATTERN_SHOW] |
	       filter->roles[PATTERN_SHOW_FROM] | filter->roles[PATTERN_PRUNE_FROM];
}

/* Applies a filter to one stack after another. Set the first two members, and zero the rest. */
struct shaper {
	const struct stack_filter *filter;
	size_t max_frames; /* any further ones count for nothing, and go */

	/* The results for the last stack. */
	uint64_t matched; /* a bit for each pattern that some frame matches */
	VEC(bool) kept;	  /* for each frame, inline ones included, the leaf first */

	VEC(uint64_t) matches; /* likewise */
	struct table known;    /* those of each function so far */
	struct arena arena;
};

void shaper_deinit(struct shaper *shaper);

void shaper_start(struct shaper *shaper);

/* Adds the next address, from the leaf outwards. False if memory ran out. */
MUST_CHECK bool shaper_add(struct shaper *shaper, struct code_address code);

/* The same in two steps, for an address that comes often: what each of its frames matches, */
MUST_CHECK bool shaper_match(struct shaper *shaper, struct code_address code, uint64_t *matches);

/* and then one of those frames. */
MUST_CHECK static inline bool shaper_add_frame(struct shaper *shaper, uint64_t matches)
{
	if (shaper->matches.len < shaper->max_frames) {
		if (!vec_push(&shaper->matches, matches))
			return false;
		shaper->matched |= matches;
	}
	return vec_push(&shaper->kept, false);
}

/* Sets the results, and says whether the sample is chosen. */
bool shaper_finish(struct shaper *shaper);
