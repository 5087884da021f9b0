/* The distinct stacks of the samples of each row. */
#pragma once

#include "query/rows.h"

struct chain {
	/* Of its row. */
	const struct origin *origin;
	const struct place *place;

	struct cost cost;
	struct chain *next; /* of the same row, the costliest first */
	size_t depth;
	const struct place *frames[]; /* the leaf first */
};

/* A zeroed one is empty. */
struct chains {
	struct table firsts; /* by row */
	struct arena arena;
};

/* `rows` are the places of the rows, and `frames` those that chains are made of. */
struct error *chains_build(struct chains *chains, const struct places *rows,
			   const struct places *frames, enum weight weight);
void chains_deinit(struct chains *chains);

/* NULL if the row has no self cost. */
const struct chain *first_chain(const struct chains *chains, const struct row *row);
