/* The functions that explain what has grown, each with the callers through which that came. */
#pragma once

#include "query/difference.h"

#define CALLER_DEPTH 4

struct blamed {
	const struct difference_row *row;
	double amount;
};

/* The nearest caller that is no system code; then those further out, while nearly all comes through
 * one. */
struct caller_path {
	struct blamed steps[CALLER_DEPTH];
	size_t depth;
};

struct regression {
	struct blamed function;
	bool is_self; /* else it lies in what the function calls, spread over many */
	VEC(struct caller_path) paths; /* the largest first */
};

/* A zeroed one is empty. */
struct regressions {
	VEC(struct regression) list; /* the largest first; no sample counts for two */
	double *growths;	     /* see find_growths() */
};

/* For a difference by function: those of at least `least_percent` of the old total. */
struct error *regressions_find(struct regressions *regressions, const struct difference *difference,
			       double least_percent);
void regressions_deinit(struct regressions *regressions);
