/* The table for programs that were written for perf diff -t. */
#include <inttypes.h>

#include "render/diff.h"
#include "render/separated.h"

/* perf has none for a function that is gone, and no ratio for one that is new. */
static double computed(const struct diff_view *view, const struct difference_row *row,
		       bool *exists_ret)
{
	uint64_t old = row->change.costs[SIDE_OLD].period, new = row->change.costs[SIDE_NEW].period;

	*exists_ret = new && (old || view->options->compute != COMPUTE_RATIO);
	if (view->options->compute == COMPUTE_RATIO)
		return *exists_ret ? (double)new / (double)old : 0;
	return diff_share(view, row, SIDE_NEW) - diff_share(view, row, SIDE_OLD);
}

static int by_computed(const void *left, const void *right, void *context)
{
	const struct difference_row *a = *(const struct difference_row *const *)left,
				    *b = *(const struct difference_row *const *)right;
	const struct diff_view *view = context;
	bool has_first, has_second;
	double first = computed(view, a, &has_first), second = computed(view, b, &has_second);

	if (view->options->compute == COMPUTE_DELTA_ABS) {
		first = __builtin_fabs(first);
		second = __builtin_fabs(second);
	}
	if (has_first != has_second)
		return has_second - has_first;
	return first < second ? 1 : first > second ? -1 : compare_difference_rows(a, b);
}

static void put_separated_row(struct writer *out, const struct diff_view *view,
			      const struct difference_row *row, struct cells *cells)
{
	const char *separator = view->layout->separator;
	bool exists;
	double value = computed(view, row, &exists);

	for (enum side side = 0; side < SIDE_COUNT; side++) {
		struct cost self = row->change.costs[side];

		if (side == SIDE_OLD && self.samples)
			put_format(out, "%.2f", diff_share(view, row, side));
		else if (side == SIDE_NEW && exists)
			put_format(out, view->options->compute == COMPUTE_RATIO ? "%f" : "%+.2f%%",
				   value);
		else if (side == SIDE_NEW && self.samples)
			put(out, "N/A");
		put(out, separator);
		if (view->options->shows_periods)
			put_format(out, "%.*" PRIu64 "%s", side == SIDE_OLD, self.period,
				   separator);
	}
	for (size_t i = 0; i < view->layout->keys.len; i++) {
		const struct key *key = view->layout->keys.data[i];

		put(out, i ? separator : "");
		if (key->type == KEY_TYPE_FUNCTION)
			put_separated_symbol(out, row->place->function, row->place->in_kernel,
					     separator);
		else if (equals(key->name, "dso"))
			put_separated_field(out, dso_name_of(row->place->dso), separator);
		else
			put_separated_field(
				out,
				cells_value(cells,
					    (struct cell){ i, row->origin, row->place, true },
					    SIZE_MAX),
				separator);
	}
	put_char(out, '\n');
}

static void put_heading(struct writer *out, const struct diff_view *view)
{
	static const char *const computations[] = { "Delta Abs", "Delta", "Ratio" };
	const char *titles[] = { "Baseline", "Base period", computations[view->options->compute],
				 "Period" };
	const struct key_list *keys = &view->layout->keys;

	put(out, "# Event '");
	put_safe(out, view->counter->name);
	put(out, "'\n#\n# ");
	for (size_t i = 0; i < ARRAY_SIZE(titles); i++) {
		if (i % 2 == 0 || view->options->shows_periods)
			put_format(out, "%s%s", titles[i], view->layout->separator);
	}
	for (size_t i = 0; i < keys->len; i++)
		put_format(out, "%s%s", separated_title(keys->data[i]),
			   i + 1 < keys->len ? view->layout->separator : "\n");
}

struct error *write_diff_separated(struct writer *out, const struct diff_view *view)
{
	CLEANUP(diff_cells_deinit) cells_list cells = { 0 };
	difference_rows rows = { 0 };
	struct diff_view context = *view;

	if (!diff_cells_init(&cells, out, view, view->table) ||
	    !vec_reserve(&rows, view->table->rows.len))
		return error_no_memory();
	vec_for_each(row, &view->table->rows) {
		if (((*row)->change.old > 0 || (*row)->change.new > 0) &&
		    diff_shows_row(view, *row, view->layout->percent_limit))
			rows.data[rows.len++] = *row;
	}
	vec_sort_with(&rows, by_computed, &context);
	put_heading(out, view);
	vec_for_each(row, &rows)
		put_separated_row(out, view, *row, &cells.data[(*row)->run]);
	vec_free(&rows);
	return NULL;
}
