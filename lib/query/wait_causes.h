/* Through which callers the waits of a row came, and who ended them. */
#pragma once

#include "query/rows.h"

#define CAUSE_DEPTH 8

struct wait_cause {
	/* Either the nearest callers that are no system code, up to a NULL, or the `role` of a
	 * waker. */
	const struct place *callers[CAUSE_DEPTH + 1];
	const char *waker;
	uint64_t weight;
};

typedef VEC(struct wait_cause) wait_cause_list;

/* Each list has the heaviest first. A zeroed one is empty. */
struct wait_causes {
	wait_cause_list paths, wakers;
};

struct cause_request {
	const struct places *rows, *functions; /* the second are those of the callers */
	const struct row *row; /* without an origin, it stands for all rows of its place */
	enum weight weight;
};

/* False if memory ran out. */
MUST_CHECK bool wait_causes_find(struct wait_causes *causes, const struct cause_request *request);
void wait_causes_deinit(struct wait_causes *causes);
