/* What each function costs in two captures, which may be of different builds. */
#pragma once

#include "query/places.h"

struct change {
	double old, new; /* weights; the old one scaled */
	double amount;
	bool is_noise; /* sampling alone could explain it */
};

struct change change_between(struct cost old, struct cost new, double old_scale,
			     enum weight weight);

enum side {
	SIDE_OLD,
	SIDE_NEW,
	SIDE_COUNT
};

struct compared {
	const struct profile *profile; /* both sides have one pool of strings */
	const struct counter *counter;
};

struct difference_row {
	/* As the new side has them, if it does. */
	const char *dso;
	const struct function *function;
	bool in_kernel;

	struct tally tallies[SIDE_COUNT];
	struct change change, total_change; /* the first of the self cost */
};

struct difference {
	struct cost totals[SIDE_COUNT];
	double old_scale; /* 1, or what makes the two totals equal */
	struct change change;
	VEC(struct difference_row) rows; /* the largest change first */
};

/* Call difference_deinit() even after an error. */
struct error *difference_init(struct difference *difference,
			      const struct compared sides[static SIDE_COUNT], enum weight weight,
			      bool normalizes);
void difference_deinit(struct difference *difference);

/*
 * The largest growth beyond noise, in percent of the old total.
 * The row is NULL if it is the total's.
 */
double difference_worst_regression(const struct difference *difference, bool by_function,
				   const struct difference_row **row_ret);

/* Whether they are one function, in the profiles of two builds. Their images do not count. */
bool is_same_function(const struct function *a, const struct function *b);
