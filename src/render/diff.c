#include "render/diff.h"

#include <inttypes.h>
#include <stdio.h>

#include "render/json.h"
#include "render/label.h"
#include "render/name_fitter.h"
#include "render/quantity.h"
#include "render/separated.h"
#include "render/shorten.h"

#define IMAGE_WIDTH 16
#define TEXT_PERCENT_LIMIT 0.1
#define FIXED_WIDTH (3 * 11 + 8 + 18 + IMAGE_WIDTH + 4)
#define NARROWEST_SYMBOL 20

static double share_of(const struct diff_view *view, const struct difference_row *row,
		       enum side side)
{
	return percent_of(cost_weight(row->tallies[side].self, view->weight),
			  cost_weight(view->wholes[side], view->weight));
}

static bool is_shown(const struct diff_view *view, const struct difference_row *row, double limit)
{
	const struct change *all = &view->difference->change;

	if (view->options->only_old && !row->tallies[SIDE_OLD].self.samples)
		return false;
	return 100 * __builtin_fabs(row->change.amount) >=
	       limit * (all->old > all->new ? all->old : all->new);
}

static const char *format_ratio(struct change change, char buffer[static QUANTITY_SIZE])
{
	if (change.old <= 0 || change.new <= 0)
		return change.new > 0 ? "new" : change.old > 0 ? "gone" : "none";
	snprintf(buffer, QUANTITY_SIZE, "%+.*f%%", change.amount < 10 * change.old,
		 100 * change.amount / change.old);
	return buffer;
}

static void put_summary(struct writer *out, const struct diff_view *view)
{
	const struct difference *difference = view->difference;
	struct change change = change_between(difference->totals[SIDE_OLD],
					      difference->totals[SIDE_NEW], 1, view->weight);
	char text[QUANTITY_SIZE];

	put_safe(out, view->counter->name);
	put_format(out, ": from %s",
		   format_cost(view->counter, difference->totals[SIDE_OLD], text));
	put_format(out, " to %s", format_cost(view->counter, difference->totals[SIDE_NEW], text));
	put_format(out, " (%s%s)\n", format_ratio(change, text),
		   change.is_noise ? ", within noise" : "");
	if (difference->old_scale != 1)
		put(out, "The old costs are scaled to the new total.\n");
	put_char(out, '\n');
}

static void put_row(struct writer *out, const struct style *style, const struct diff_view *view,
		    const struct difference_row *row, struct name_fitter fitters[static SIDE_COUNT])
{
	enum color color = row->change.amount > 0 ? COLOR_HOT : COLOR_GOOD;
	CLEANUP(text_deinit) struct text image = { 0 };
	char text[QUANTITY_SIZE];

	color = row->change.is_noise ? COLOR_DIM : color;
	begin_color(out, style, color);
	put_format(out, "%c%10s", row->change.is_noise ? '~' : ' ',
		   format_change(view->counter, view->weight, row->change.amount, text));
	put_format(out, " %7s", format_ratio(row->change, text));
	end_color(out, style, color);
	put_format(out, " %10s", format_weight(view->counter, view->weight, row->change.old, text));
	put_format(out, " %10s", format_weight(view->counter, view->weight, row->change.new, text));
	put_format(out, "  %6.2f%%  %6.2f%%  ", share_of(view, row, SIDE_OLD),
		   share_of(view, row, SIDE_NEW));
	put_left_aligned(out, shorten(dso_name_of(row->dso), IMAGE_WIDTH, &image), IMAGE_WIDTH + 2);

	const char *name = fit_function(
		&fitters[row->tallies[SIDE_NEW].total.samples ? SIDE_NEW : SIDE_OLD], row->function,
		"", (size_t)max_u64(style->width, FIXED_WIDTH + NARROWEST_SYMBOL) - FIXED_WIDTH);
	if (name)
		put_safe(out, name);
	else
		writer_fail(out);
	put_char(out, '\n');
}

void write_diff_text(struct writer *out, const struct style *style, const struct diff_view *view)
{
	double limit = view->percent_limit < 0 ? TEXT_PERCENT_LIMIT : view->percent_limit;
	struct name_fitter fitters[] = { { .profile = view->profiles[SIDE_OLD] },
					 { .profile = view->profiles[SIDE_NEW] } };
	size_t hidden = 0;

	put_summary(out, view);
	put_title(
		out, style,
		"     Change                Old        New    Old %    New %  Image             Symbol");
	vec_for_each(row, &view->difference->rows) {
		if (!row->tallies[SIDE_OLD].self.samples && !row->tallies[SIDE_NEW].self.samples)
			continue;
		if (is_shown(view, row, limit))
			put_row(out, style, view, row, fitters);
		else if (!view->options->only_old || row->tallies[SIDE_OLD].self.samples)
			hidden += __builtin_fabs(row->change.amount) > 0;
	}
	put(out, "\nCosts are self costs. ~ marks a change that is within sampling noise.\n");
	if (hidden)
		put_format(
			out,
			"%zu more changed by less than %g%% of the total (see --percent-limit).\n",
			hidden, limit);
	name_fitter_deinit(&fitters[SIDE_OLD]);
	name_fitter_deinit(&fitters[SIDE_NEW]);
}

/* perf has none for a function that is gone, and no ratio for one that is new. */
static double computed(const struct diff_view *view, const struct difference_row *row,
		       bool *exists_ret)
{
	uint64_t old = row->tallies[SIDE_OLD].self.period, new = row->tallies[SIDE_NEW].self.period;

	*exists_ret = new && (old || view->options->compute != COMPUTE_RATIO);
	if (view->options->compute == COMPUTE_RATIO)
		return *exists_ret ? (double)new / (double)old : 0;
	return share_of(view, row, SIDE_NEW) - share_of(view, row, SIDE_OLD);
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
	return first < second ? 1 : first > second ? -1 : compare_u64((uintptr_t)a, (uintptr_t)b);
}

static void put_separated_row(struct writer *out, const struct diff_view *view,
			      const struct difference_row *row, const char *separator)
{
	bool exists;
	double value = computed(view, row, &exists);

	for (enum side side = 0; side < SIDE_COUNT; side++) {
		struct cost self = row->tallies[side].self;

		if (side == SIDE_OLD && self.samples)
			put_format(out, "%.2f", share_of(view, row, side));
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
	put_separated_field(out, dso_name_of(row->dso), separator);
	put(out, separator);
	put_separated_symbol(out, row->function, row->in_kernel, separator);
	put_char(out, '\n');
}

struct error *write_diff_separated(struct writer *out, const struct diff_view *view,
				   const char *separator)
{
	static const char *const computations[] = { "Delta Abs", "Delta", "Ratio" };
	const char *titles[] = { "Baseline", "Base period", computations[view->options->compute],
				 "Period", "Shared Object" };
	VEC(const struct difference_row *) rows = { 0 };
	struct diff_view context = *view;

	if (!vec_reserve(&rows, view->difference->rows.len))
		return error_no_memory();
	vec_for_each(row, &view->difference->rows) {
		if ((row->tallies[SIDE_OLD].self.samples || row->tallies[SIDE_NEW].self.samples) &&
		    is_shown(view, row, view->percent_limit))
			rows.data[rows.len++] = row;
	}
	vec_sort_with(&rows, by_computed, &context);
	put(out, "# Event '");
	put_safe(out, view->counter->name);
	put(out, "'\n#\n# ");
	for (size_t i = 0; i < ARRAY_SIZE(titles); i++) {
		if (i % 2 == 0 || view->options->shows_periods)
			put_format(out, "%s%s", titles[i], separator);
	}
	put(out, "Symbol\n");
	vec_for_each(row, &rows)
		put_separated_row(out, view, *row, separator);
	vec_free(&rows);
	return NULL;
}

static void write_real(struct json *json, const char *key, double value)
{
	char number[64];

	snprintf(number, sizeof(number), "%.15g", value);
	json_literal(json, key, number);
}

static void write_costs(struct json *json, struct cost old, struct cost new, struct change change)
{
	json_number(json, "old_samples", old.samples);
	json_number(json, "new_samples", new.samples);
	json_number(json, "old_period", old.period);
	json_number(json, "new_period", new.period);
	write_real(json, "change", change.amount);
	json_bool(json, "within_noise", change.is_noise);
}

static void write_row(struct json *json, const struct diff_view *view,
		      const struct difference_row *row)
{
	json_break(json);
	json_open(json, NULL, '{');
	json_string(json, "dso", row->dso);
	json_function(json, row->function);
	write_costs(json, row->tallies[SIDE_OLD].self, row->tallies[SIDE_NEW].self, row->change);
	write_real(json, "old_percent", share_of(view, row, SIDE_OLD));
	write_real(json, "new_percent", share_of(view, row, SIDE_NEW));
	json_number(json, "old_total_period", row->tallies[SIDE_OLD].total.period);
	json_number(json, "new_total_period", row->tallies[SIDE_NEW].total.period);
	json_close(json, '}');
}

void write_diff_json(struct writer *out, const struct diff_view *view)
{
	struct json json = { .out = out };

	json_open(&json, NULL, '{');
	json_number(&json, "schema", JSON_SCHEMA);
	json_string(&json, "event", view->counter->name);
	write_costs(&json, view->difference->totals[SIDE_OLD], view->difference->totals[SIDE_NEW],
		    view->difference->change);
	json_open(&json, "rows", '[');
	vec_for_each(row, &view->difference->rows) {
		if (is_shown(view, row, view->percent_limit))
			write_row(&json, view, row);
	}
	json_close(&json, ']');
	json_break(&json);
	json_warnings(&json, view->warnings);
	json_end(&json);
}
