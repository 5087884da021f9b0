#include "query/rows.h"

#define STACKS_AHEAD ((size_t)4)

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

/* The row that each place and each frame of `places` had last, which spares most lookups. */
struct recent_rows {
	struct row **by_place, **by_frame;
};

static struct row *row_of_frame(struct rows *rows, const struct places *places,
				const struct origin *origin, uint32_t frame,
				struct recent_rows recent)
{
	if (recent.by_frame[frame] && recent.by_frame[frame]->origin == origin)
		return recent.by_frame[frame];

	const struct place *place = places->frames.data[frame];
	struct row **row = &recent.by_place[place->index];
	if (!*row || (*row)->origin != origin)
		*row = find_row(rows, origin, place);
	return recent.by_frame[frame] = *row;
}

static void add_self(struct row *row, const struct profile *profile, const struct stack *stack)
{
	if (module_is_in_kernel(stack_location(profile, stack, 0)->module))
		cost_add(&row->in_kernel, stack->cost);
	if (is_wait(stack->state))
		row->waits = add_saturating(row->waits, stack->cost.samples);
	row->longest_wait = max_u64(row->longest_wait, stack->longest_wait);
}

static bool add_stack(struct rows *rows, const struct places *places, const struct stack *stack,
		      struct recent_rows recent)
{
	size_t shown = 0;

	for (uint32_t depth = 0; depth < stack->depth; depth++) {
		const uint32_t *start = &places->starts[stack->locations[depth]];

		for (uint32_t frame = start[0];
		     frame < start[1] && shown < places->profile->max_frames; frame++, shown++) {
			struct row *row = row_of_frame(rows, places, stack->origin, frame, recent);

			if (!row)
				return false;
			add_to_tally(&row->tally, stack, shown == stack->self_frame);
			if (shown == stack->self_frame)
				add_self(row, places->profile, stack);
		}
	}
	return true;
}

/* Stacks share their callers, so it is the leaf that waits for memory, in three steps. */
static ALWAYS_INLINE void prefetch_leaves(const struct places *places, size_t index,
					  struct recent_rows recent)
{
	const stack_list *stacks = &places->profile->stacks;

	if (index + 3 * STACKS_AHEAD >= stacks->len)
		return;

	uint32_t far = stacks->data[index + 3 * STACKS_AHEAD]->locations[0],
		 middle = places->starts[stacks->data[index + 2 * STACKS_AHEAD]->locations[0]],
		 near = places->starts[stacks->data[index + STACKS_AHEAD]->locations[0]];
	prefetch(&places->profile->locations.data[far], 0, 1);
	prefetch(&places->starts[far], 0, 1);
	prefetch(&places->frames.data[middle], 0, 1);
	prefetch(&recent.by_frame[middle], 0, 1);
	prefetch(recent.by_frame[near] ? (const void *)recent.by_frame[near]
				       : places->frames.data[near],
		 0, 2 * CACHE_LINE);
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

static const struct row *deciding_row(const struct row_order *order, const struct row *row)
{
	return row->members && order->member < row->member_count ? row->members[order->member]
								 : row;
}

/* A row with what decides most comparisons, which then need not follow its pointers. */
struct ranked_row {
	struct row *row;
	const struct origin *origin;
	uint64_t cost, other_cost;
	const char *name;
	uint32_t member_count;
};

static struct ranked_row rank_of(struct row *row, const struct row_order *order)
{
	const struct function *function = row->place->function;
	uint64_t self = cost_weight(row_cost(deciding_row(order, row), MEASURE_SELF),
				    order->weight),
		 total = cost_weight(row_cost(deciding_row(order, row), MEASURE_TOTAL),
				     order->weight);

	return (struct ranked_row){ .row = row,
				    .origin = row->origin,
				    .cost = order->by_total ? total : self,
				    .other_cost = order->by_total ? self : total,
				    .name = function ? function->declaration.name : NULL,
				    .member_count = row->member_count };
}

static int compare_column(const struct sorting *sorting, struct column column, const struct row *a,
			  const struct row *b)
{
	const struct row_order *order = &sorting->order;

	return column.measure ? compare_costs(order, column.measure, deciding_row(order, a),
					      deciding_row(order, b))
			      : compare_rows_by_key(sorting->places, column.key, a, b);
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct ranked_row *a = left, *b = right;
	const struct sorting *sorting = context;
	const struct row_order *wanted = &sorting->order;
	int order = compare_u64(a->origin->counter, b->origin->counter);

	for (size_t i = 0; !order && wanted->columns && i < wanted->columns->len; i++)
		order = compare_column(sorting, wanted->columns->data[i], a->row, b->row);
	if (!order)
		order = compare_u64(b->cost, a->cost);
	if (!order)
		order = compare_u64(b->other_cost, a->other_cost);
	for (uint32_t i = 0; !order && i < a->member_count; i++)
		order = compare_costs(wanted, MEASURE_SELF, a->row->members[i], b->row->members[i]);
	if (!order)
		order = compare_origins(a->origin, b->origin);
	if (!order)
		order = compare_strings(a->name, b->name);
	return order ? order : compare_places(a->row->place, b->row->place);
}

static struct error *sort_rows(struct rows *rows, const struct places *places,
			       struct row_order order)
{
	struct sorting sorting = { places, order };
	VEC(struct ranked_row) ranked = { 0 };

	if (!vec_reserve(&ranked, rows->list.len))
		return error_no_memory();
	vec_for_each(row, &rows->list)
		ranked.data[ranked.len++] = rank_of(*row, &order);
	vec_sort_with(&ranked, compare_rows, &sorting);
	for (size_t i = 0; i < ranked.len; i++)
		rows->list.data[i] = ranked.data[i].row;
	vec_free(&ranked);
	return NULL;
}

struct error *rows_build(struct rows *rows, const struct places *places, struct row_order order)
{
	const struct profile *profile = places->profile;
	struct recent_rows recent = { calloc((size_t)places->count + 1, sizeof(struct row *)),
				      calloc(places->frames.len + 1, sizeof(struct row *)) };
	bool allocated = recent.by_place && recent.by_frame;

	for (size_t i = 0; allocated && i < profile->stacks.len; i++) {
		prefetch_leaves(places, i, recent);
		allocated = add_stack(rows, places, profile->stacks.data[i], recent);
	}
	free(recent.by_place);
	free(recent.by_frame);
	return allocated ? sort_rows(rows, places, order) : error_no_memory();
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
	return sort_rows(rows, places, order);
}

void rows_deinit(struct rows *rows)
{
	vec_free(&rows->list);
	table_deinit(&rows->table);
	arena_deinit(&rows->arena);
}
