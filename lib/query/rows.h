/* The self and total cost of each place. */
#pragma once

#include "query/places.h"

struct row {
	const struct origin *origin;
	const struct place *place;
	struct tally tally;
};

/* A zeroed one is empty. */
struct rows {
	VEC(struct row *) list; /* by counter, then the costliest first */
	struct table table;
	struct arena arena;
};

struct row_order {
	enum weight weight;
	bool by_total;
};

struct error *rows_build(struct rows *rows, const struct places *places, struct row_order order);
void rows_deinit(struct rows *rows);
