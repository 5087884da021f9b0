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
					 rows ? rows + first : NULL, end - first };
	return true;
}

double report_percent(const struct report *report, const struct report_section *section,
		      struct cost cost)
{
	return percent_of(cost_weight(cost, report->weight),
			  cost_weight(section->whole, report->weight));
}

bool report_shows_row(const struct report *report, const struct report_section *section,
		      const struct row *row, double limit)
{
	struct cost cost =
		report->options->children == CHILDREN_HIDDEN ? row->tally.self : row->tally.total;

	return cost.samples && report_percent(report, section, cost) >= limit;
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
	return peek_build(peek, &(struct peek_request){ &report->functions, &report->options->peeks,
							section->counter->index, report->weight });
}
