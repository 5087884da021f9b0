#include "query/difference.h"

#include <ctype.h>
#include <fnmatch.h>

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
	const char *name = fnmatch("/tmp/perf-[0-9]*.map", path, FNM_PATHNAME) == 0
				   ? "[jit]"
				   : dso_name_of(path),
		   *suffix = strstr(name, ".so.");

	return intern_bytes(&matcher->names, name,
			    suffix ? (size_t)(suffix - name) + strlen(".so") : strlen(name));
}

/* The length of the first `length` bytes without a last mark such as ".cold" or ".isra.0". */
static size_t without_last_mark(const char *symbol, size_t length)
{
	static const char *const marks[] = { ".constprop", ".isra", ".part",
					     ".lto_priv",  ".llvm", ".cold" };
	size_t end = length;

	while (end && isdigit((uint8_t)symbol[end - 1]))
		end--;
	end = end < length && end && symbol[end - 1] == '.' ? end - 1 : length;
	for (size_t i = 0; i < ARRAY_SIZE(marks); i++) {
		size_t size = strlen(marks[i]);
		bool needs_number = !equals(marks[i], ".cold");

		if (end > size && (end < length || !needs_number) &&
		    starts_with(symbol + end - size, marks[i]))
			return end - size;
	}
	return length;
}

size_t bare_symbol_length(const char *symbol)
{
	const char *clone = strstr(symbol, " [clone ");
	size_t length = clone ? (size_t)(clone - symbol) : strlen(symbol);

	for (size_t shorter; (shorter = without_last_mark(symbol, length)) < length;)
		length = shorter;
	return length;
}

static const char *bare_symbol(struct matcher *matcher, const char *symbol)
{
	return intern_bytes(&matcher->names, symbol, bare_symbol_length(symbol));
}

static bool note_images(struct matcher *matcher, enum side side, const struct counts *counts)
{
	vec_for_each(site, &counts->sites) {
		const char *name = bare_image(matcher, (*site)->dso->identity.path);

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
	if (!row->tallies[side].total.samples) {
		row->dso = place->dso;
		row->symbol = place->symbol;
		row->candidates = place->symbol ? place->candidates : NULL;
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
