/* Looks up many addresses of one index on all threads. */
#pragma once

#include "debuginfo/source_index.h"

/* False if memory ran out. */
typedef bool answer_fn(void *context, struct source_query query, const struct source_frame *frames,
		       size_t count);

/*
 * Calls `take`, on this thread, for any number of the queries. It leaves out all if they are few,
 * and those of a fork that met trouble, so that the caller meets and reports that in its own order.
 * `index` can fork. `pool` may be NULL.
 */
struct error *search_in_forks(struct source_index *index, struct pool *pool,
			      const struct source_query *queries, size_t count, answer_fn *take,
			      void *context);
