#include "debuginfo/memo_index.h"

#include "base/disk_cache.h"
#include "debuginfo/forked_search.h"
#include "debuginfo/stored_answers.h"

struct memo_index {
	struct source_index base;
	struct source_index *inner;
	const struct naming *naming;

	struct table answers[2]; /* by `names_outermost` and address */
	struct arena arena;
	bool has_borrowed; /* answers that `inner` has not given itself */
	bool has_new;	   /* that the cache lacks */
	bool is_damaged;   /* Only the first answer from a damaged part says so: none is stored. */

	uint64_t key; /* in the cache; 0 if that is not used */
	struct cache_entry entry;
	struct stored_answers stored;
};

static struct memo_index *memo_of(struct source_index *base)
{
	return container_of(base, struct memo_index, base);
}

static struct answer *find_answer(const struct memo_index *memo, struct source_query query)
{
	return table_get(&memo->answers[query.names_outermost], query.address);
}

static bool remember(struct memo_index *memo, struct source_query query,
		     const struct source_frame *frames, size_t count)
{
	struct answer *answer =
		arena_alloc(&memo->arena, sizeof(*answer) + count * sizeof(*frames));

	if (!answer)
		return false;
	*answer = (struct answer){ query, (uint32_t)count };
	if (frames)
		memcpy(answer->frames, frames, count * sizeof(*frames));
	return table_put(&memo->answers[query.names_outermost], query.address, answer);
}

static struct error *ask_inner(struct memo_index *memo, struct source_query query,
			       source_stack *frames)
{
	struct error *err =
		memo->inner->look_up(memo->inner, query.address, query.names_outermost, frames);

	memo->is_damaged |= err != NULL;
	return err;
}

static struct error *look_up(struct source_index *base, uint64_t address, bool names_outermost,
			     source_stack *frames)
{
	struct memo_index *memo = memo_of(base);
	struct source_query query = { address, names_outermost };
	const struct answer *answer = find_answer(memo, query);
	size_t first = frames->len, number;

	if (answer) {
		for (uint32_t i = 0; i < answer->count; i++) {
			if (!vec_push(frames, answer->frames[i]))
				return error_no_memory();
		}
		return NULL;
	}

	struct error *err;
	if (stored_answers_find(&memo->stored, query, &number)) {
		memo->has_borrowed = true;
		err = error_unless_allocated(stored_answers_read(&memo->stored, number, frames));
	} else {
		memo->has_new = true;
		err = ask_inner(memo, query, frames);
	}
	return err || !memo->key
		       ? err
		       : error_unless_allocated(remember(
				 memo, query, frames->len > first ? &frames->data[first] : NULL,
				 frames->len - first));
}

static bool take_answer(void *context, struct source_query query, const struct source_frame *frames,
			size_t count)
{
	struct memo_index *memo = context;

	memo->has_borrowed = memo->has_new = true;
	return find_answer(memo, query) || remember(memo, query, frames, count);
}

static struct error *look_ahead(struct source_index *base, const struct source_query *queries,
				size_t count)
{
	struct memo_index *memo = memo_of(base);
	VEC(struct source_query) open = { 0 };
	struct error *err = NULL;

	for (size_t i = 0, number; !err && i < count; i++) {
		if (!find_answer(memo, queries[i]) &&
		    !stored_answers_find(&memo->stored, queries[i], &number))
			err = error_unless_allocated(vec_push(&open, queries[i]));
	}
	if (!err)
		err = search_in_forks(memo->inner, memo->naming->pool, open.data, open.len,
				      take_answer, memo);
	memo->is_damaged |= err != NULL;
	vec_free(&open);
	return err;
}

/* An index knows the checksums of only those files that it has named itself. */
static struct checksum checksum_of(struct source_index *base, const char *path)
{
	struct memo_index *memo = memo_of(base);
	source_stack frames = { 0 };

	for (size_t i = 0; memo->has_borrowed && i < ARRAY_SIZE(memo->answers); i++) {
		table_for_each(slot, &memo->answers[i]) {
			error_free(ask_inner(memo, ((struct answer *)slot->item)->query, &frames));
			frames.len = 0;
		}
	}
	memo->has_borrowed = false;
	vec_free(&frames);
	return memo->inner->checksum_of(memo->inner, path);
}

static struct error *list_tail_calls(struct source_index *base, uint64_t address,
				     struct tail_calls *calls)
{
	struct memo_index *memo = memo_of(base);
	struct error *err = memo->inner->list_tail_calls(memo->inner, address, calls);

	memo->is_damaged |= err != NULL;
	return err;
}

/* What earlier runs have asked is kept too, unless that has become too much. */
static bool recall_all(struct memo_index *memo)
{
	source_stack frames = { 0 };
	bool allocated = true;

	if (memo->entry.contents.size > MAX_CACHE_ENTRY / 2)
		return true;
	for (size_t i = 0; allocated && i < memo->stored.count; i++, frames.len = 0) {
		struct source_query query = stored_answers_query(&memo->stored, i);

		allocated = find_answer(memo, query) ||
			    (stored_answers_read(&memo->stored, i, &frames) &&
			     remember(memo, query, frames.data, frames.len));
	}
	vec_free(&frames);
	return allocated;
}

static void cache_answers(struct source_index *base)
{
	struct memo_index *memo = memo_of(base);
	CLEANUP(text_deinit) struct text contents = { 0 };

	if (!memo->key || !memo->has_new || memo->is_damaged || memo->inner->needs_other_files)
		return;
	memo->has_new = false;
	if (recall_all(memo) && encode_answers(memo->answers, &contents))
		disk_cache_put(memo->naming->cache, memo->key,
			       (struct span){ (const uint8_t *)contents.data, contents.len });
}

static void destroy(struct source_index *base)
{
	struct memo_index *memo = memo_of(base);

	cache_answers(base);
	memo->inner->destroy(memo->inner);
	stored_answers_deinit(&memo->stored);
	cache_entry_deinit(&memo->entry);
	table_deinit(&memo->answers[0]);
	table_deinit(&memo->answers[1]);
	arena_deinit(&memo->arena);
	free(memo);
}

/* Of all that the answers depend on; 0 if one of the files is not at hand as bytes. */
static uint64_t key_of(const struct source_index *inner, const struct naming *naming)
{
	const bool choices[] = { naming->demangle, naming->inlines, naming->lines,
				 naming->declarations };
	uint64_t key = hash_bytes(choices, sizeof(choices), 0);

	for (size_t i = 0; i < ARRAY_SIZE(inner->files) && inner->files[i]; i++) {
		if (!inner->files[i]->file.size)
			return 0;
		key = hash_mix(key, image_hash(inner->files[i], naming->pool));
	}
	return key;
}

struct error *memo_index_open(struct source_index *inner, const struct naming *naming,
			      struct source_index **ret)
{
	struct memo_index *memo = malloc(sizeof(*memo));

	*ret = memo ? &memo->base : NULL;
	if (!memo) {
		inner->destroy(inner);
		return error_no_memory();
	}
	*memo = (struct memo_index){
		.base = { .look_up = look_up,
			  .checksum_of = inner->checksum_of ? checksum_of : NULL,
			  .list_tail_calls = inner->list_tail_calls ? list_tail_calls : NULL,
			  .look_ahead = look_ahead,
			  .cache_answers = cache_answers,
			  .destroy = destroy },
		.inner = inner,
		.naming = naming,
		.key = naming->cache ? key_of(inner, naming) : 0,
	};
	if (memo->key)
		memo->entry = disk_cache_get(naming->cache, memo->key);
	memo->stored = stored_answers_over(memo->entry.contents, naming);
	return NULL;
}
