/* The self and total cost of each place. */
#pragma once

#include "query/places.h"

struct row {
	const struct origin *origin;
	const struct place *place;
	struct tally tally;
	struct cost in_kernel;	      /* of the self cost */
	uint64_t waits, longest_wait; /* likewise; the second is 0 if unknown */
	const struct row **members;   /* see rows_group(); each may be NULL */
	uint32_t member_count;
};

/* What a column of a table shows. */
struct column {
	enum measure {
		MEASURE_NONE, /* a key */
		MEASURE_SELF,
		MEASURE_TOTAL,
		MEASURE_KERNEL,
		MEASURE_USER,
		MEASURE_SAMPLES,
		MEASURE_PERIOD,
		MEASURE_TIME, /* the period, as people read it */
		MEASURE_WAITS,
		MEASURE_LONGEST_WAIT,
		MEASURE_COUNT,
	} measure;
	uint32_t key; /* its index */
};

/* None is there twice. */
struct column_list {
	struct column data[MAX_KEYS + MEASURE_COUNT];
	size_t len;
};

void column_list_add(struct column_list *columns, struct column column);

/* Accepts NULL, which costs nothing. */
struct cost row_cost(const struct row *row, enum measure measure);

/* By the value that they have for key number `index`. */
int compare_rows_by_key(const struct places *places, size_t index, const struct row *a,
			const struct row *b);

/* A zeroed one is empty. */
struct rows {
	VEC(struct row *) list; /* by counter, then the costliest first */
	struct table table;
	struct arena arena;
};

struct row_order {
	enum weight weight;
	bool by_total;
	const struct column_list
		*columns; /* that go first: keys rising, costs falling. May be NULL */
	uint32_t member;  /* of a group: whose costs count */
};

struct error *rows_build(struct rows *rows, const struct places *places, struct row_order order);

/*
 * Gives the leader of each group a row for all that any member has, and sets the `members` of
 * those: the rows of the counters from the leader on. `sizes` is by counter, and 0 for a follower.
 */
struct error *rows_group(struct rows *rows, const struct places *places, const uint32_t *sizes,
			 struct row_order order);
void rows_deinit(struct rows *rows);
