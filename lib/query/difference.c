#include "query/difference.h"

#include "query/matching.h"

/* Functions that return false or NULL have run out of memory. */
struct differ {
	struct difference *difference;
	struct matcher matcher;
	struct table rows;
	place_stack frames;

	/* Of the current run. */
	uint32_t run;
	const struct places *places;
	uint64_t *keys; /* by place; 0 until it is needed */
};

static struct difference_row *find_row(struct differ *self, uint64_t origin_key,
				       const struct place *place)
{
	struct difference *difference = self->difference;
	uint64_t *key = &self->keys[place->index];

	if (!*key)
		*key = matcher_key_of_place(&self->matcher, self->places, place);

	struct difference_row *row = table_get(&self->rows, hash_mix(origin_key, *key));
	if (row)
		return row;
	row = arena_alloc(&difference->arena,
			  sizeof(*row) + 2 * difference->places.len * sizeof(struct cost));
	if (!row || !table_put(&self->rows, hash_mix(origin_key, *key), row))
		return NULL;
	row->index = (uint32_t)difference->rows.len;
	row->rebuilt_image =
		place->function ? matcher_rebuilt_image(&self->matcher, place->function) : 0;
	return vec_push(&difference->rows, row) ? row : NULL;
}

static bool add_stack(struct differ *self, const struct stack *stack)
{
	struct difference *difference = self->difference;
	uint64_t origin_key = matcher_key_of_origin(self->places, stack->origin);

	if (!places_of_stack(self->places, stack, &self->frames) ||
	    !vec_push(&difference->stacks,
		      (struct matched_stack){ stack, self->run, (uint32_t)self->frames.len,
					      difference->frames.len }))
		return false;
	for (size_t i = 0; i < self->frames.len; i++) {
		struct difference_row *row = find_row(self, origin_key, self->frames.data[i]);

		if (!row || !vec_push(&difference->frames, row))
			return false;
		if (!row->place || row->run != self->run) {
			row->run = self->run;
			row->origin = stack->origin;
			row->place = self->frames.data[i];
		}
		if (i == stack->self_frame)
			cost_add(&row->costs[self->run], stack->cost);
		if (row->last_stack != stack)
			cost_add(&row->costs[difference->places.len + self->run], stack->cost);
		row->last_stack = stack;
	}
	return true;
}

static struct error *add_run(struct differ *self, struct key_list keys)
{
	const struct comparison *comparison = self->difference->comparison;
	const struct compared_run *run = &comparison->runs.data[self->run];
	struct places *places = &self->difference->places.data[self->run];
	struct error *err = places_init(places, run->profile, keys);

	self->places = places;
	self->keys = calloc((size_t)places->count + 1, sizeof(uint64_t));
	vec_for_each(stack, &run->profile->stacks) {
		if (!err && comparison_counts(comparison, run, *stack))
			err = error_unless_allocated(self->keys && add_stack(self, *stack));
	}
	free(self->keys);
	return err;
}

int compare_difference_rows(const struct difference_row *a, const struct difference_row *b)
{
	int order = compare_places(a->place, b->place);

	return order ? order : compare_origins(a->origin, b->origin);
}

static int compare_sizes(struct change a, struct change b)
{
	double first = __builtin_fabs(a.amount), second = __builtin_fabs(b.amount);

	return (first < second) - (first > second);
}

static int by_change(const void *left, const void *right, void *by_total)
{
	const struct difference_row *a = *(const struct difference_row *const *)left,
				    *b = *(const struct difference_row *const *)right;
	int order = *(bool *)by_total ? compare_sizes(a->total_change, b->total_change) : 0;

	if (!order)
		order = compare_sizes(a->change, b->change);
	return order ? order : compare_difference_rows(a, b);
}

struct error *difference_init(struct difference *difference, const struct comparison *comparison,
			      struct key_list keys, bool orders_by_total)
{
	struct differ self = { .difference = difference };
	size_t count = comparison->runs.len;

	*difference =
		(struct difference){ comparison,
				     .change = change_of(comparison, comparison->totals.data) };

	struct error *err = matcher_init(&self.matcher, comparison);
	if (!err)
		err = error_unless_allocated(vec_extend_zeroed(&difference->places, count));
	for (; !err && self.run < count; self.run++)
		err = add_run(&self, keys);
	table_deinit(&self.rows);
	vec_free(&self.frames);
	if (!matcher_deinit(&self.matcher) || err)
		return err ? err : error_no_memory();
	vec_for_each(row, &difference->rows) {
		(*row)->change = change_of(comparison, (*row)->costs);
		(*row)->total_change = change_of(comparison, (*row)->costs + count);
	}
	vec_sort_with(&difference->rows, by_change, &orders_by_total);
	return NULL;
}

void difference_deinit(struct difference *difference)
{
	vec_for_each(places, &difference->places)
		places_deinit(places);
	vec_free(&difference->places);
	vec_free(&difference->rows);
	vec_free(&difference->stacks);
	vec_free(&difference->frames);
	arena_deinit(&difference->arena);
}

double difference_percent(const struct difference *difference, double amount)
{
	return 100 * amount / (difference->change.old > 0 ? difference->change.old : 1);
}
