#include "render/report.h"

#include "render/quantity.h"

bool report_next_section(const struct report *report, struct report_section *previous)
{
	uint32_t index = previous->counter ? previous->counter->index + 1 : 0;
	struct row *const *rows = report->rows.list.data;
	size_t first = previous->rows ? (size_t)(previous->rows - rows) + previous->row_count : 0,
	       end = first;

	if (index == report->profile->counters.len)
		return false;
	while (end < report->rows.list.len && rows[end]->origin->counter == index)
		end++;
	*previous =
		(struct report_section){ report->profile->counters.data[index],
					 report->profile->totals.data[index],
					 profile_whole(report->profile, index, report->is_absolute),
					 rows ? rows + first : NULL,
					 end - first,
					 report->group_sizes ? report->group_sizes[index] : 1 };
	return true;
}

double report_percent(const struct report *report, const struct report_section *section,
		      struct cost cost)
{
	return percent_of(cost_weight(cost, report->weight),
			  cost_weight(section->whole, report->weight));
}

double report_member_percent(const struct report *report, const struct report_section *section,
			     uint32_t member, struct cost cost)
{
	struct cost whole = profile_whole(report->profile, section->counter->index + member,
					  report->is_absolute);

	return percent_of(cost_weight(cost, report->weight), cost_weight(whole, report->weight));
}

static void add_measure(struct column_list *columns, enum measure measure, bool is_wanted)
{
	if (is_wanted)
		column_list_add(columns, (struct column){ measure, 0 });
}

/* They are news only where there are stacks, and keys that tell frames apart. */
static bool shows_totals(const struct report_options *options, const struct counter *counter)
{
	if (options->children == CHILDREN_HIDDEN || options->is_hierarchy)
		return false;
	if (options->separator)
		return counter->has_callchain;
	return options->children == CHILDREN_FIRST ||
	       (counter->has_callchain && key_list_tells_frames(&options->keys));
}

struct column_list report_columns(const struct report *report, const struct report_section *section)
{
	const struct report_options *options = report->options;
	struct column_list columns = { 0 };
	bool is_usual = !options->has_own_columns,
	     has_total = is_usual && shows_totals(options, section->counter),
	     has_waits = is_usual && report->profile->has_waits && !options->separator;

	add_measure(&columns, MEASURE_TOTAL, has_total && options->separator);
	add_measure(&columns, MEASURE_SELF, is_usual);
	add_measure(&columns, MEASURE_TOTAL, has_total);
	add_measure(&columns, MEASURE_KERNEL, is_usual && options->shows_modes);
	add_measure(&columns, MEASURE_USER, is_usual && options->shows_modes);
	add_measure(&columns, MEASURE_SAMPLES, is_usual && options->shows_counts);
	add_measure(&columns, MEASURE_PERIOD, is_usual && options->shows_periods);
	add_measure(&columns, MEASURE_TIME, has_waits);
	add_measure(&columns, MEASURE_WAITS, has_waits);
	add_measure(&columns, MEASURE_LONGEST_WAIT, has_waits);
	for (size_t i = 0; i < options->columns.len; i++)
		column_list_add(&columns, options->columns.data[i]);
	for (uint32_t key = 0; key < options->keys.len; key++)
		column_list_add(&columns, (struct column){ MEASURE_NONE, key });
	return columns;
}

bool report_shows_row(const struct report *report, const struct report_section *section,
		      const struct row *row, double limit)
{
	const struct report_options *options = report->options;
	enum measure measure = options->children == CHILDREN_HIDDEN ? MEASURE_SELF : MEASURE_TOTAL;
	const struct function *function = row->place->function;

	if (function &&
	    ((options->symbol_filter && !strstr(function->label, options->symbol_filter)) ||
	     (report->filter->needs_name && !function->declaration.name)))
		return false;
	for (uint32_t member = 0; member < max_u64(row->member_count, 1); member++) {
		struct cost cost = row_cost(member_row(row, member), measure);

		if (cost.samples && report_member_percent(report, section, member, cost) >= limit)
			return true;
	}
	return false;
}

struct error *report_build_tree(const struct report *report, const struct report_section *section,
				double limit, struct tree *tree)
{
	struct tree_options options = {
		.counter = section->counter->index,
		.is_inverted = report->options->graph == GRAPH_CALLEE,
		.groups_by_origin = key_list_tells_samples(&report->places.keys),
		.marks_cut_stacks = true,
		.folds_recursion = true,
		.weight = report->weight,
		/* Rounded down, so that rounding leaves out nothing. */
		.least_weight =
			limit > 0 ? (uint64_t)((double)cost_weight(section->whole, report->weight) *
					       limit / 101)
				  : 0,
	};

	return tree_build(tree, &report->places, &options);
}

struct error *report_build_peek(const struct report *report, const struct report_section *section,
				struct peek *peek)
{
	return peek_build(peek,
			  &(struct peek_request){ &report->functions, &report->options->peeks,
						  section->counter->index, report->weight, NULL });
}
