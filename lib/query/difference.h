/* What each row costs in the runs of a comparison, which may be of different builds. */
#pragma once

#include "query/comparison.h"
#include "query/places.h"

struct difference_row {
	/* As one of the runs has them: a new one, if any does. */
	uint32_t run;
	const struct origin *origin;
	const struct place *place;

	uint32_t index;		/* dense, but it differs from run to run */
	uint64_t rebuilt_image; /* see matcher_rebuilt_image(); only if it has a function */
	struct change change, total_change; /* the first of the self cost */
	const struct stack *last_stack;
	struct cost costs[]; /* the self cost in each run, then the total in each */
};

typedef VEC(struct difference_row *) difference_rows;

struct matched_stack {
	const struct stack *stack;
	uint32_t run;
	uint32_t depth;
	size_t start; /* in `frames` */
};

struct difference {
	const struct comparison *comparison;
	VEC(struct places) places; /* by run */
	struct change change;
	difference_rows rows; /* the largest change first */
	VEC(struct matched_stack) stacks;
	difference_rows frames; /* of those, each with its leaf first */
	struct arena arena;
};

/* The comparison is borrowed. Call difference_deinit() even after an error. */
struct error *difference_init(struct difference *difference, const struct comparison *comparison,
			      struct key_list keys, bool orders_by_total);
void difference_deinit(struct difference *difference);

static inline struct difference_row *const *frames_of(const struct difference *difference,
						      const struct matched_stack *stack)
{
	return &difference->frames.data[stack->start];
}

/* Whether any run of the side has it in a stack. */
static inline bool is_on_side(const struct difference_row *row, enum side side)
{
	return (side == SIDE_OLD ? row->total_change.old : row->total_change.new) > 0;
}

/* Orders by name, the same in every run. */
int compare_difference_rows(const struct difference_row *a, const struct difference_row *b);

/* In percent of the old total. */
double difference_percent(const struct difference *difference, double amount);
