#include "query/growth.h"

/* A function under the nearest of its callers that both sides have. */
struct anchored_call {
	const struct difference_row *row, *anchor; /* the second is NULL if there is none */
	double weights[SIDE_COUNT];
	const struct matched_stack *last_stack;
};

struct call_table {
	struct table table;
	VEC(struct anchored_call *) list;
	struct arena arena;
};

static double least(double a, double b)
{
	return a < b ? a : b;
}

static double most(double a, double b)
{
	return a > b ? a : b;
}

static enum side side_of(const struct difference *difference, const struct matched_stack *stack)
{
	return difference->comparison->runs.data[stack->run].side;
}

/* What it adds to the mean of its side. */
static double weight_of(const struct difference *difference, const struct matched_stack *stack)
{
	const struct comparison *comparison = difference->comparison;

	return (double)cost_weight(stack->stack->cost, comparison->weight) *
	       comparison->runs.data[stack->run].scale /
	       (double)comparison->counts[side_of(difference, stack)];
}

/* NULL if memory ran out. */
static struct anchored_call *find_call(struct call_table *calls, struct anchored_call wanted)
{
	uint64_t key = hash_mix((uintptr_t)wanted.row, (uintptr_t)wanted.anchor);
	struct anchored_call *call = table_get(&calls->table, key);

	if (call)
		return call;
	call = arena_copy(&calls->arena, &wanted, sizeof(wanted));
	return call && table_put(&calls->table, key, call) && vec_push(&calls->list, call) ? call
											   : NULL;
}

static bool add_calls(struct call_table *calls, const struct difference *difference,
		      const struct matched_stack *stack)
{
	const struct difference_row *anchor = NULL;

	for (size_t i = stack->depth; i--;) {
		const struct difference_row *row = frames_of(difference, stack)[i];

		if (anchor && row == anchor)
			continue;
		if (row->total_change.amount > 0 &&
		    (growth_of(row->total_change) > 0 || growth_of(row->change) > 0)) {
			struct anchored_call *call =
				find_call(calls, (struct anchored_call){ row, .anchor = anchor });

			if (!call)
				return false;
			if (call->last_stack != stack)
				call->weights[side_of(difference, stack)] +=
					weight_of(difference, stack);
			call->last_stack = stack;
		}
		anchor = is_on_side(row, SIDE_OLD) && is_on_side(row, SIDE_NEW) ? row : anchor;
	}
	return true;
}

/*
 * A call that is new has cost something only as far as its caller has grown. The rest was the
 * caller's own before, as when a function is no longer inlined, or has another name.
 */
static bool find_moved(const struct difference *difference, double *moved)
{
	struct call_table calls = { 0 };
	bool allocated = true;

	vec_for_each(stack, &difference->stacks)
		allocated = allocated && add_calls(&calls, difference, stack);
	vec_for_each(entry, &calls.list) {
		const struct anchored_call *call = *entry;
		double grown =
			(call->anchor ? call->anchor->total_change : difference->change).amount;

		if (call->weights[SIDE_OLD] <= 0)
			moved[call->row->index] +=
				most(0, call->weights[SIDE_NEW] - most(0, grown));
	}
	table_deinit(&calls.table);
	vec_free(&calls.list);
	arena_deinit(&calls.arena);
	return allocated;
}

/* Where more of the old stacks were cut, outer functions seem to have grown by that much. */
static double cut_surplus(const struct difference *difference)
{
	double surplus = 0;

	vec_for_each(stack, &difference->stacks) {
		if (stack_is_cut(stack->stack))
			surplus += (side_of(difference, stack) == SIDE_OLD ? 1 : -1) *
				   weight_of(difference, stack);
	}
	return most(0, surplus);
}

static bool judge_by_totals(const struct difference *difference, double *growths)
{
	double doubt = cut_surplus(difference);

	if (!find_moved(difference, growths))
		return false;
	vec_for_each(entry, &difference->rows) {
		const struct difference_row *row = *entry;
		double moved = growths[row->index];

		growths[row->index] = most(
			0, most(growth_of(row->total_change) - moved - doubt,
				least(growth_of(row->change), row->total_change.amount - moved)));
	}
	return true;
}

/* What the rows of a rebuilt image have lost to others, at most: all that are gone, or all that
 * shrank. */
static double lost_in(const struct difference *difference, uint64_t image, bool only_gone)
{
	double lost = 0;

	vec_for_each(row, &difference->rows) {
		if (image && (*row)->rebuilt_image == image &&
		    (!is_on_side(*row, SIDE_NEW) || (!only_gone && !(*row)->change.is_noise)))
			lost += most(0, -(*row)->change.amount);
	}
	return lost;
}

/* A function may have taken in those that are gone, and a new one may come out of any. */
static void judge_by_self(const struct difference *difference, double *growths)
{
	vec_for_each(row, &difference->rows) {
		double growth = growth_of((*row)->change);

		if (growth > 0)
			growths[(*row)->index] =
				most(0, growth - lost_in(difference, (*row)->rebuilt_image,
							 is_on_side(*row, SIDE_OLD)));
	}
}

double *find_growths(const struct difference *difference)
{
	double *growths = calloc(difference->rows.len + 1, sizeof(*growths));

	if (growths && !difference->comparison->has_stacks)
		judge_by_self(difference, growths);
	if (!growths || !difference->comparison->has_stacks || judge_by_totals(difference, growths))
		return growths;
	free(growths);
	return NULL;
}
