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
		      bool is_in_kernel, struct row **recent)
{
	for (size_t i = 0; i < frames->len; i++) {
		struct row **row = &recent[frames->data[i]->index];

		if (!*row || (*row)->origin != stack->origin)
			*row = find_row(rows, stack->origin, frames->data[i]);
		if (!*row)
			return false;
		add_to_tally(&(*row)->tally, stack, i == stack->self_frame);
		if (i != stack->self_frame)
			continue;
		if (is_in_kernel)
			cost_add(&(*row)->in_kernel, stack->cost);
		if (is_wait(stack->state))
			(*row)->waits = add_saturating((*row)->waits, stack->cost.samples);
		(*row)->longest_wait = max_u64((*row)->longest_wait, stack->longest_wait);
	}
	return true;
}

void column_list_add(struct column_list *columns, struct column column)
{
	for (size_t i = 0; i < columns->len; i++) {
		if (columns->data[i].measure == column.measure &&
		    columns->data[i].key == column.key)
			return;
	}
	columns->data[columns->len++] = column;
}

struct cost row_cost(const struct row *row, enum measure measure)
{
	if (!row)
		return (struct cost){ 0 };
	if (measure == MEASURE_USER)
		return (struct cost){ row->tally.self.samples - row->in_kernel.samples,
				      row->tally.self.period - row->in_kernel.period };
	if (measure == MEASURE_WAITS || measure == MEASURE_LONGEST_WAIT) {
		uint64_t value = measure == MEASURE_WAITS ? row->waits : row->longest_wait;

		return (struct cost){ value, value };
	}
	if (measure == MEASURE_KERNEL)
		return row->in_kernel;
	return measure == MEASURE_TOTAL ? row->tally.total : row->tally.self;
}

int compare_rows_by_key(const struct places *places, size_t index, const struct row *a,
			const struct row *b)
{
	struct key_value first = value_of_key(places, index, a->origin, a->place),
			 second = value_of_key(places, index, b->origin, b->place);

	return places->keys.data[index]->detail ? compare_details(first.detail, second.detail)
						: compare_key_values(first, second);
}

struct sorting {
	const struct places *places;
	struct row_order order;
};

static int compare_costs(const struct row_order *order, enum measure measure, const struct row *a,
			 const struct row *b)
{
	enum weight weight = measure == MEASURE_SAMPLES	 ? WEIGHT_SAMPLES
			     : measure == MEASURE_PERIOD ? WEIGHT_PERIOD
							 : order->weight;

	return compare_u64(cost_weight(row_cost(b, measure), weight),
			   cost_weight(row_cost(a, measure), weight));
}

static const struct row *deciding_row(const struct sorting *sorting, const struct row *row)
{
	uint32_t member = sorting->order.member;

	return row->members && member < row->member_count ? row->members[member] : row;
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct row *a = *(const struct row *const *)left,
			 *b = *(const struct row *const *)right;
	const struct sorting *sorting = context;
	const struct row_order *wanted = &sorting->order;
	const struct row *first = deciding_row(sorting, a), *second = deciding_row(sorting, b);
	int order = compare_u64(a->origin->counter, b->origin->counter);

	for (size_t i = 0; !order && wanted->columns && i < wanted->columns->len; i++) {
		struct column column = wanted->columns->data[i];

		order = column.measure ? compare_costs(wanted, column.measure, first, second)
				       : compare_rows_by_key(sorting->places, column.key, a, b);
	}
	if (!order)
		order = compare_costs(wanted, wanted->by_total ? MEASURE_TOTAL : MEASURE_SELF,
				      first, second);
	if (!order)
		order = compare_costs(wanted, wanted->by_total ? MEASURE_SELF : MEASURE_TOTAL,
				      first, second);
	for (uint32_t i = 0; !order && i < a->member_count; i++)
		order = compare_costs(wanted, MEASURE_SELF, a->members[i], b->members[i]);
	if (!order)
		order = compare_origins(a->origin, b->origin);
	return order ? order : compare_places(a->place, b->place);
}

static struct error *sort_rows(struct rows *rows, const struct places *places,
			       struct row_order order, bool allocated)
{
	struct sorting sorting = { places, order };

	if (allocated)
		vec_sort_with(&rows->list, compare_rows, &sorting);
	return error_unless_allocated(allocated);
}

struct error *rows_build(struct rows *rows, const struct places *places, struct row_order order)
{
	const struct profile *profile = places->profile;
	struct row **recent = calloc((size_t)places->count + 1, sizeof(struct row *));
	place_stack frames = { 0 };
	bool allocated = recent;

	for (size_t i = 0; allocated && i < profile->stacks.len; i++) {
		const struct stack *stack = profile->stacks.data[i];

		allocated =
			places_of_stack(places, stack, &frames) &&
			add_stack(rows, stack, &frames,
				  module_is_in_kernel(stack_location(profile, stack, 0)->module),
				  recent);
	}
	vec_free(&frames);
	free(recent);
	return sort_rows(rows, places, order, allocated);
}

/* `origins` has one object for each that a leader has or needs. NULL if memory ran out. */
static const struct origin *origin_of_leader(struct rows *rows, struct table *origins,
					     const struct origin *own, uint32_t leader)
{
	struct origin wanted = *own;

	wanted.counter = leader;

	uint64_t key = hash_bytes(&wanted, sizeof(wanted), 0);
	struct origin *found = table_get(origins, key);
	if (found)
		return found;
	found = own->counter == leader ? (struct origin *)(uintptr_t)own
				       : arena_copy(&rows->arena, &wanted, sizeof(wanted));
	return found && table_put(origins, key, found) ? found : NULL;
}

struct error *rows_group(struct rows *rows, const struct places *places, const uint32_t *sizes,
			 struct row_order order)
{
	CLEANUP(table_deinit) struct table origins = { 0 };
	size_t count = rows->list.len;

	/* They are in the order of their counters, so those of a leader come first. */
	for (size_t i = 0; i < count; i++) {
		const struct row *row = rows->list.data[i];
		uint32_t leader = row->origin->counter;

		while (!sizes[leader])
			leader--;

		const struct origin *origin = origin_of_leader(rows, &origins, row->origin, leader);
		struct row *first = origin ? find_row(rows, origin, row->place) : NULL;
		if (first && !first->members)
			first->members =
				arena_alloc(&rows->arena, sizes[leader] * sizeof(struct row *));
		if (!first || !first->members)
			return error_no_memory();
		first->member_count = sizes[leader];
		first->members[row->origin->counter - leader] = row;
	}
	return sort_rows(rows, places, order, true);
}

void rows_deinit(struct rows *rows)
{
	vec_free(&rows->list);
	table_deinit(&rows->table);
	arena_deinit(&rows->arena);
}
