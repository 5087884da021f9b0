#include "render/report.h"

#include "render/quantity.h"

const char *key_name(enum key key)
{
	static const char *const names[KEY_COUNT] = {
		[KEY_HOST] = "host",	 [KEY_COMM] = "comm",	    [KEY_PID] = "pid",
		[KEY_TID] = "tid",	 [KEY_CPU] = "cpu",	    [KEY_DSO] = "dso",
		[KEY_SYMBOL] = "symbol", [KEY_SRCLINE] = "srcline", [KEY_SRCFILE] = "srcfile",
	};

	return names[key];
}

bool report_next_section(const struct report *report, struct report_section *previous)
{
	uint32_t index = previous->counter ? previous->counter->index + 1 : 0;
	struct row *const *rows = report->rows.list.data;
	size_t first = previous->rows ? (size_t)(previous->rows - rows) + previous->row_count : 0,
	       end = first;

	if (index == report->counts.counters.len)
		return false;
	while (end < report->rows.list.len && rows[end]->origin->counter == index)
		end++;
	*previous = (struct report_section){ report->counts.counters.data[index],
					     report->counts.totals.data[index],
					     rows ? rows + first : NULL, end - first };
	return true;
}

double report_percent(const struct report *report, const struct report_section *section,
		      struct cost cost)
{
	return percent_of(cost_weight(cost, report->weight),
			  cost_weight(section->total, report->weight));
}

bool report_shows_row(const struct report *report, const struct report_section *section,
		      const struct row *row, double limit)
{
	struct cost cost =
		report->options->children == CHILDREN_HIDDEN ? row->tally.self : row->tally.total;

	return cost.samples && report_percent(report, section, cost) >= limit;
}

struct error *report_build_tree(const struct report *report, const struct report_section *section,
				struct tree *tree)
{
	struct tree_options options = {
		.counter = section->counter->index,
		.is_inverted = report->options->graph == GRAPH_CALLEE,
		.groups_by_origin = report->counts.keys & SAMPLE_KEYS,
		.marks_cut_stacks = true,
		.folds_recursion = true,
		.weight = report->weight,
	};

	return tree_build(tree, &report->counts, &report->places, &options);
}
