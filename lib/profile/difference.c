#include "profile/difference.h"

#include "base/numbering.h"

/* In standard deviations. Of a thousand unchanged functions, three would pass it by chance. */
#define NOISE_LIMIT 3.0

struct matcher {
	struct difference *difference;
	struct string_pool names;
	struct table images[SIDE_COUNT]; /* the bare names of those that each side has */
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

/* Without the version of a library. NULL if memory ran out. */
static const char *bare_image(struct matcher *matcher, const char *path)
{
	const char *name = starts_with(path, "/tmp/perf-") ? "[jit]" : dso_name_of(path),
		   *suffix = strstr(name, ".so.");

	return intern_bytes(&matcher->names, name,
			    suffix ? (size_t)(suffix - name) + strlen(".so") : strlen(name));
}

/* Without what compilers add to the copies of a function that they make. */
static const char *bare_symbol(struct matcher *matcher, const char *symbol)
{
	static const char *const marks[] = { ".constprop.", ".isra.", ".part.",	 ".lto_priv.",
					     ".llvm.",	    ".cold",  " [clone " };
	size_t length = strlen(symbol);

	for (size_t i = 0; i < ARRAY_SIZE(marks); i++) {
		const char *mark = strstr(symbol, marks[i]);

		length = mark ? (size_t)min_u64(length, (size_t)(mark - symbol)) : length;
	}
	return intern_bytes(&matcher->names, symbol, length);
}

static bool note_images(struct matcher *matcher, enum side side, const struct counts *counts)
{
	vec_for_each(site, &counts->sites) {
		const char *name = bare_image(matcher, (*site)->dso->wanted.path);

		if (!name || (!table_get(&matcher->images[side], (uintptr_t)name) &&
			      !table_put(&matcher->images[side], (uintptr_t)name, matcher)))
			return false;
	}
	return true;
}

/* An image that only one side has may have been renamed, so its functions go by their name alone.
 */
static struct difference_row *row_of(struct matcher *matcher, enum side side,
				     const struct place *place, uint32_t *number)
{
	struct difference *difference = matcher->difference;

	if (!*number) {
		const char *image = bare_image(matcher, place->dso);
		const char *symbol = place->symbol ? bare_symbol(matcher, place->symbol) : NULL;

		if (!image || (place->symbol && !symbol))
			return NULL;
		if (symbol && !table_get(&matcher->images[!side], (uintptr_t)image))
			image = NULL;
		*number = 1 + number_pair(&matcher->rows, (uintptr_t)image, (uintptr_t)symbol);
		if (matcher->rows.failed || !vec_extend_zeroed(&difference->rows, *number))
			return NULL;
	}

	struct difference_row *row = &difference->rows.data[*number - 1];
	if (!row->total[side].samples) {
		row->dso = place->dso;
		row->symbol = place->symbol;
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
		if (!i)
			cost_add(&row->self[side], stack->cost);
		if (row->last_stack != stack)
			cost_add(&row->total[side], stack->cost);
		row->last_stack = stack;
	}
	return true;
}

static struct error *add_side(struct matcher *matcher, enum side side,
			      const struct compared *compared)
{
	struct places places;
	place_stack frames = { 0 };
	struct error *err = places_init(&places, compared->counts);
	uint32_t *numbers =
		calloc((size_t)places.count + 1, sizeof(uint32_t)); /* of the rows, plus one */

	matcher->difference->totals[side] = compared->counts->totals.data[compared->counter->index];
	vec_for_each(stack, &compared->counts->stacks) {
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
		order = compare_strings(a->symbol, b->symbol);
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
	vec_for_each(row, &difference->rows)
		row->change = change_between(row->self[SIDE_OLD], row->self[SIDE_NEW],
					     difference->old_scale, weight);
	vec_sort(&difference->rows, by_change);
}

struct error *difference_init(struct difference *difference,
			      const struct compared sides[static SIDE_COUNT], enum weight weight,
			      bool normalizes)
{
	struct matcher matcher = { .difference = difference };
	struct error *err = NULL;

	*difference = (struct difference){ 0 };
	string_pool_init(&matcher.names);
	for (enum side side = 0; !err && side < SIDE_COUNT; side++)
		err = error_unless_allocated(note_images(&matcher, side, sides[side].counts));
	for (enum side side = 0; !err && side < SIDE_COUNT; side++)
		err = add_side(&matcher, side, &sides[side]);
	measure(difference, weight, normalizes);
	string_pool_deinit(&matcher.names);
	table_deinit(&matcher.images[SIDE_OLD]);
	table_deinit(&matcher.images[SIDE_NEW]);
	numbering_deinit(&matcher.rows);
	return err;
}

void difference_deinit(struct difference *difference)
{
	vec_free(&difference->rows);
}

double difference_worst_regression(const struct difference *difference,
				   const struct difference_row **row_ret)
{
	double worst = difference->change.is_noise || difference->change.amount < 0
			       ? 0
			       : difference->change.amount;

	*row_ret = NULL;
	vec_for_each(row, &difference->rows) {
		if (!row->change.is_noise && row->change.amount >= worst) {
			worst = row->change.amount;
			*row_ret = row;
		}
	}
	return 100 * worst / (difference->change.old > 0 ? difference->change.old : 1);
}
