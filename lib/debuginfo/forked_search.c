#include "debuginfo/forked_search.h"

#include <malloc.h>
#include <stdatomic.h>

#include "base/pool.h"
#include "base/sorted.h"

/* Fewer do not repay the opening of a fork. */
#define QUERIES_PER_FORK 2048
#define MANY_QUERIES 30000
#define FEWEST_RUNS 16

struct grouped_query {
	uint64_t unit;
	struct source_query query;
};

struct found {
	struct source_query query;
	size_t end; /* of its frames */
};

struct searcher {
	struct source_index *fork;
	source_stack frames;
	VEC(struct found) answers;
};

/*
 * The queries of a unit are one run, which goes to one fork so that the unit is read once. Only a
 * unit with much of all the work is cut into several.
 */
struct forked_search {
	VEC(struct grouped_query) queries; /* by unit */
	VEC(size_t) run_ends;		   /* in `queries` */
	atomic_size_t next_run;
	struct searcher searchers[POOL_MAX_THREADS];
};

static bool answer(struct searcher *searcher, struct source_query query)
{
	struct error *err = searcher->fork->look_up(searcher->fork, query.address,
						    query.names_outermost, &searcher->frames);
	bool is_sound = !err;

	error_free(err);
	return is_sound &&
	       vec_push(&searcher->answers, (struct found){ query, searcher->frames.len });
}

static void run_searcher(void *context, size_t number)
{
	struct forked_search *search = context;
	struct searcher *searcher = &search->searchers[number];

	for (size_t run; (run = atomic_fetch_add(&search->next_run, 1)) < search->run_ends.len;) {
		for (size_t i = run ? search->run_ends.data[run - 1] : 0;
		     i < search->run_ends.data[run]; i++) {
			if (!answer(searcher, search->queries.data[i].query)) {
				searcher->answers.len = 0;
				return;
			}
		}
	}
}

static bool group_by_unit(struct forked_search *search, const struct source_query *queries,
			  size_t count)
{
	struct source_index *index = search->searchers[0].fork;

	for (size_t i = 0; i < count; i++) {
		if (!vec_push(&search->queries,
			      (struct grouped_query){ index->unit_of(index, queries[i].address),
						      queries[i] }))
			return false;
	}
	if (!vec_sort_by_key(&search->queries))
		return false;
	for (size_t start = 0, end = 1; end <= count; end++) {
		const struct grouped_query *next = &search->queries.data[end];

		if (end < count && next->unit == next[-1].unit && end - start < count / FEWEST_RUNS)
			continue;
		if (!vec_push(&search->run_ends, end))
			return false;
		start = end;
	}
	return true;
}

/* Also frees the searcher. */
static bool hand_in(struct searcher *searcher, answer_fn *take, void *context)
{
	bool allocated = true;
	size_t start = 0;

	vec_for_each(found, &searcher->answers) {
		size_t count = found->end - start;

		allocated = allocated && take(context, found->query,
					      count ? &searcher->frames.data[start] : NULL, count);
		start = found->end;
	}
	vec_free(&searcher->frames);
	vec_free(&searcher->answers);
	return allocated;
}

struct error *search_in_forks(struct source_index *index, struct pool *pool,
			      const struct source_query *queries, size_t count, answer_fn *take,
			      void *context)
{
	size_t wanted = pool ? (size_t)min_u64(count / QUERIES_PER_FORK, pool_size(pool)) : 0,
	       forked = 0;
	struct forked_search search = { 0 };
	struct error *err = NULL;

	while (wanted > 1 && forked < wanted &&
	       !(err = index->fork(index, &search.searchers[forked].fork)) &&
	       search.searchers[forked].fork)
		forked++;
	if (!err && forked)
		err = error_unless_allocated(group_by_unit(&search, queries, count));
	if (!err)
		pool_share(pool, forked, run_searcher, &search);
	for (size_t i = 0; i < forked; i++)
		search.searchers[i].fork->destroy(search.searchers[i].fork);
		/* What another thread has allocated would stay unused in its heap. */
#ifdef __GLIBC__
	if (count > MANY_QUERIES)
		malloc_trim(0);
#endif
	for (size_t i = 0; i < forked; i++) {
		if (!hand_in(&search.searchers[i], take, context) && !err)
			err = error_no_memory();
	}
	vec_free(&search.queries);
	vec_free(&search.run_ends);
	return err;
}
