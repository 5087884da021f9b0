/* The runs of two sides, what of them can be compared, and how a cost has changed between them. */
#pragma once

#include "profile/profile.h"

enum side {
	SIDE_OLD,
	SIDE_NEW,
	SIDE_COUNT
};

struct compared_run {
	const char *path;
	struct profile *profile; /* all have one pool of strings */
	const struct counter *counter;
	enum side side;
	double scale; /* 1, or what makes its total that of the new side */
};

/* Fill in the first three members and call comparison_prepare(). Each side has a run. */
struct comparison {
	VEC(struct compared_run) runs; /* the old ones first */
	enum weight weight;
	bool normalizes;

	size_t counts[SIDE_COUNT];
	const struct counter *counter; /* as the last run has it */
	/* Waits are measured, so no more than this of a sample is left to chance. */
	double longest_tick;
	cost_list totals;  /* by run */
	bool drops_kernel; /* as not all runs were allowed to sample it */
	bool has_stacks;   /* all runs have */
	/* Some runs have stacks, but not all by one method. Then totals say nothing. */
	bool has_unlike_stacks;
};

struct error *comparison_prepare(struct comparison *comparison);

/* Destroys the profiles too. */
void comparison_deinit(struct comparison *comparison);

/* Whether this stack of the run's profile counts. */
bool comparison_counts(const struct comparison *comparison, const struct compared_run *run,
		       const struct stack *stack);

/* All that it holds are means of the runs of a side. */
struct change {
	struct cost costs[SIDE_COUNT];
	double old, new; /* weights, scaled */
	double amount;
	bool is_noise; /* sampling, or the spread between runs, could explain it */
};

/* `costs` has one for each run. */
struct change change_of(const struct comparison *comparison, const struct cost *costs);

/* The same without any scaling. */
struct change unscaled_change_of(const struct comparison *comparison, const struct cost *costs);

/* 0 unless it has grown beyond noise. */
static inline double growth_of(struct change change)
{
	return change.is_noise || change.amount < 0 ? 0 : change.amount;
}
