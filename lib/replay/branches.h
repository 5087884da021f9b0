/* Counts the branches that the samples hold, by where they come from and where they go. */
#pragma once

#include "replay/pipeline.h"

/* Its strings are interned; those of keys that are not in use are NULL, as are unknown ones. */
struct branch_end {
	const char *dso, *symbol, *file;
	uint32_t line;
	const struct candidates *candidates;
};

struct branch_row {
	uint32_t counter;
	const char *comm;
	struct branch_end from, to;
	uint64_t count, mispredicted;
	uint64_t cycles, timed; /* the sum over those that have any, and how many those are */
};

/* What tells branches apart. */
struct branch_keys {
	bool comm, dso, symbol, file, line;
};

struct branch_counts {
	struct branch_keys keys;
	VEC(struct branch_row) rows; /* by counter, then the commonest first */
};

/* Runs a pipeline that `wants_branches` to its end. Call branch_counts_deinit() in any case. */
struct error *branch_counts_collect(struct branch_counts *counts, struct pipeline *pipeline,
				    struct branch_keys keys);
void branch_counts_deinit(struct branch_counts *counts);
