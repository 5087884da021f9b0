#include "query/difference.h"

#include "base/numbering.h"

/* In standard deviations. Of a thousand unchanged functions, three would pass it by chance. */
#define NOISE_LIMIT 3.0

struct matcher {
	struct difference *difference;
	struct table images[SIDE_COUNT]; /* the names of those that each side has */
	struct table
		shared_names; /* those that several functions of one image have, on either side */
	struct numbering rows;
};

/* Samples are taken to arrive at random, so their count has itself as its variance. */
static double variance_of(double weight, uint64_t samples)
{
	return samples ? weight * weight / (double)samples : 0;
}

struct change change_between(struct cost old, struct cost new, double old_scale, enum weight weight)
{
	struct change change = { .old = (double)cost_weight(old, weight) * old_scale,
				 .new = (double)cost_weight(new, weight) };
	double variance =
		variance_of(change.old, old.samples) + variance_of(change.new, new.samples);

	change.amount = change.new - change.old;
	change.is_noise = change.amount * change.amount <= NOISE_LIMIT * NOISE_LIMIT * variance;
	return change;
}

static bool note_functions(struct matcher *matcher, enum side side, const struct profile *profile)
{
	vec_for_each(function, &profile->functions) {
		if (!table_put_if_new(&matcher->images[side], (uintptr_t)(*function)->image,
				      matcher) ||
		    ((*function)->rank &&
		     !table_put_if_new(&matcher->shared_names,
				       (uintptr_t)(*function)->declaration.name, matcher)))
			return false;
	}
	return true;
}

/* What tells namesakes apart and survives a rebuild. */
static uint64_t lasting_marks(const struct function *function)
{
	const char *file =
		function->declaration.file ? source_base_name(function->declaration.file) : "";

	return hash_bytes(
		file, strlen(file),
		hash_mix((uintptr_t)function->declaration.parameters, function->twin_rank));
}

bool is_same_function(const struct function *a, const struct function *b)
{
	if (!a->declaration.name)
		return a->label == b->label;
	return a->declaration.name == b->declaration.name &&
	       ((!a->rank && !b->rank) || lasting_marks(a) == lasting_marks(b));
}

/*
 * A name that is unique matches even if its parameters have changed. An image that only one side
 * has may have been renamed, so its functions go by their name alone.
 */
static uint32_t number_row(struct matcher *matcher, enum side side, const struct function *function)
{
	const char *name = function->declaration.name;

	if (!name)
		return number_pair(&matcher->rows, (uintptr_t)function->image,
				   (uintptr_t)function->declaration.address);

	uintptr_t image = table_get(&matcher->images[!side], (uintptr_t)function->image)
				  ? (uintptr_t)function->image
				  : 0;
	uint64_t marks =
		table_get(&matcher->shared_names, (uintptr_t)name) ? lasting_marks(function) : 0;
	return number_pair(&matcher->rows, (uintptr_t)name, (uintptr_t)hash_mix(image, marks));
}

/* `number` is that of the place's row plus one, or 0 at first. NULL if memory ran out. */
static struct difference_row *row_of(struct matcher *matcher, enum side side,
				     const struct place *place, uint32_t *number)
{
	struct difference *difference = matcher->difference;

	if (!*number) {
		*number = 1 + number_row(matcher, side, place->function);
		if (matcher->rows.failed || !vec_extend_zeroed(&difference->rows, *number))
			return NULL;
	}

	struct difference_row *row = &difference->rows.data[*number - 1];
	if (!row->tallies[side].total.samples) {
		row->dso = place->dso;
		row->function = place->function;
		row->in_kernel = place->in_kernel;
	}
	return row;
}

static bool add_stack(struct matcher *matcher, enum side side, const struct stack *stack,
		      const place_stack *frames, uint32_t *numbers)
{
	for (size_t i = 0; i < frames->len; i++) {
		struct difference_row *row =
			row_of(matcher, side, frames->data[i], &numbers[frames->data[i]->index]);

		if (!row)
			return false;
		add_to_tally(&row->tallies[side], stack, i == 0);
	}
	return true;
}

static struct error *add_side(struct matcher *matcher, enum side side,
			      const struct compared *compared)
{
	struct places places;
	place_stack frames = { 0 };
	struct error *err =
		places_init(&places, compared->profile, key_list_of(STRINGS("dso", "symbol")));
	uint32_t *numbers =
		calloc((size_t)places.count + 1, sizeof(uint32_t)); /* of the rows, plus one */

	matcher->difference->totals[side] =
		compared->profile->totals.data[compared->counter->index];
	vec_for_each(stack, &compared->profile->stacks) {
		if (!err && (*stack)->origin->counter == compared->counter->index)
			err = error_unless_allocated(
				numbers && places_of_stack(&places, *stack, &frames) &&
				add_stack(matcher, side, *stack, &frames, numbers));
	}
	free(numbers);
	vec_free(&frames);
	places_deinit(&places);
	return err;
}

static int by_change(const void *left, const void *right)
{
	const struct difference_row *a = left, *b = right;
	double first = __builtin_fabs(a->change.amount), second = __builtin_fabs(b->change.amount);
	int order = (first < second) - (first > second);

	if (!order)
		order = compare_functions(a->function, b->function);
	return order ? order : compare_strings(a->dso, b->dso);
}

static void measure(struct difference *difference, enum weight weight, bool normalizes)
{
	uint64_t old = cost_weight(difference->totals[SIDE_OLD], weight),
		 new = cost_weight(difference->totals[SIDE_NEW], weight);

	difference->old_scale = normalizes && old ? (double)new / (double)old : 1;
	difference->change =
		change_between(difference->totals[SIDE_OLD], difference->totals[SIDE_NEW],
			       difference->old_scale, weight);
	vec_for_each(row, &difference->rows) {
		row->change =
			change_between(row->tallies[SIDE_OLD].self, row->tallies[SIDE_NEW].self,
				       difference->old_scale, weight);
		row->total_change =
			change_between(row->tallies[SIDE_OLD].total, row->tallies[SIDE_NEW].total,
				       difference->old_scale, weight);
	}
	vec_sort(&difference->rows, by_change);
}

struct error *difference_init(struct difference *difference,
			      const struct compared sides[static SIDE_COUNT], enum weight weight,
			      bool normalizes)
{
	struct matcher matcher = { .difference = difference };
	struct error *err = NULL;

	*difference = (struct difference){ 0 };

	for (enum side side = 0; !err && side < SIDE_COUNT; side++)
		err = error_unless_allocated(note_functions(&matcher, side, sides[side].profile));
	for (enum side side = 0; !err && side < SIDE_COUNT; side++)
		err = add_side(&matcher, side, &sides[side]);
	measure(difference, weight, normalizes);
	table_deinit(&matcher.shared_names);
	table_deinit(&matcher.images[SIDE_OLD]);
	table_deinit(&matcher.images[SIDE_NEW]);
	numbering_deinit(&matcher.rows);
	return err;
}

void difference_deinit(struct difference *difference)
{
	vec_free(&difference->rows);
}

static double growth_of(struct change change)
{
	return change.is_noise || change.amount < 0 ? 0 : change.amount;
}

double difference_worst_regression(const struct difference *difference, bool by_function,
				   const struct difference_row **row_ret)
{
	double worst = growth_of(difference->change);

	*row_ret = NULL;
	vec_for_each(row, &difference->rows) {
		/* A new function may only have taken over the callees of an old one. */
		double total =
			row->tallies[SIDE_OLD].total.samples ? growth_of(row->total_change) : 0;

		if (by_function && growth_of(row->change) > 0 && growth_of(row->change) >= worst) {
			worst = growth_of(row->change);
			*row_ret = row;
		}
		if (by_function && total > worst) {
			worst = total;
			*row_ret = row;
		}
	}
	return 100 * worst / (difference->change.old > 0 ? difference->change.old : 1);
}
