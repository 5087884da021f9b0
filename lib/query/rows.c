#include "query/rows.h"

static bool is_same_row(const void *item, const void *key)
{
	const struct row *a = item, *b = key;

	return a->origin == b->origin && a->place == b->place;
}

static struct row *find_row(struct rows *rows, const struct origin *origin,
			    const struct place *place)
{
	struct row wanted = { .origin = origin, .place = place };
	uint64_t hash = hash_mix((uintptr_t)origin, place->index);
	struct row *row = table_find(&rows->table, hash, is_same_row, &wanted);

	if (row)
		return row;
	row = arena_copy(&rows->arena, &wanted, sizeof(wanted));
	return row && table_insert(&rows->table, hash, row) && vec_push(&rows->list, row) ? row
											  : NULL;
}

/* `recent` has the last row of each place, which spares most lookups. */
static bool add_stack(struct rows *rows, const struct stack *stack, const place_stack *frames,
		      struct row **recent)
{
	for (size_t i = 0; i < frames->len; i++) {
		struct row **row = &recent[frames->data[i]->index];

		if (!*row || (*row)->origin != stack->origin)
			*row = find_row(rows, stack->origin, frames->data[i]);
		if (!*row)
			return false;
		add_to_tally(&(*row)->tally, stack, i == 0);
	}
	return true;
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct row *a = *(const struct row *const *)left,
			 *b = *(const struct row *const *)right;
	const struct row_order *wanted = context;
	int by_self = compare_u64(cost_weight(b->tally.self, wanted->weight),
				  cost_weight(a->tally.self, wanted->weight));
	int by_total = compare_u64(cost_weight(b->tally.total, wanted->weight),
				   cost_weight(a->tally.total, wanted->weight));
	int order = compare_u64(a->origin->counter, b->origin->counter);

	if (!order)
		order = wanted->by_total ? by_total : by_self;
	if (!order)
		order = wanted->by_total ? by_self : by_total;
	if (!order)
		order = compare_origins(a->origin, b->origin);
	return order ? order : compare_places(a->place, b->place);
}

struct error *rows_build(struct rows *rows, const struct places *places, struct row_order order)
{
	struct row **recent = calloc((size_t)places->count + 1, sizeof(struct row *));
	place_stack frames = { 0 };
	bool allocated = recent;

	for (size_t i = 0; allocated && i < places->profile->stacks.len; i++)
		allocated = places_of_stack(places, places->profile->stacks.data[i], &frames) &&
			    add_stack(rows, places->profile->stacks.data[i], &frames, recent);
	vec_free(&frames);
	free(recent);
	if (allocated && rows->list.len)
		qsort_r(rows->list.data, rows->list.len, sizeof(struct row *), compare_rows,
			&order);
	return error_unless_allocated(allocated);
}

void rows_deinit(struct rows *rows)
{
	vec_free(&rows->list);
	table_deinit(&rows->table);
	arena_deinit(&rows->arena);
}
