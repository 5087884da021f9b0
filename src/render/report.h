/* What `perfsym report` shows, as text or as JSON. */
#pragma once

#include "query/filter.h"
#include "query/peek.h"
#include "query/rows.h"
#include "query/tree.h"
#include "render/style.h"
#include "render/warnings.h"

enum graph {
	GRAPH_NONE,
	GRAPH_CALLER,
	GRAPH_CALLEE
};

/* By default totals are shown, but the rows go by their self cost. */
enum children {
	CHILDREN_SHOWN,
	CHILDREN_FIRST,
	CHILDREN_HIDDEN
};

struct report_options {
	struct key_list keys;
	pattern_list peeks;
	enum children children;
	enum graph graph;
	double percent_limit; /* negative if the user gave none */
	double graph_limit;   /* likewise */
	bool shows_counts;
	bool ranks_branches;
	bool keeps_names_whole;
};

struct report {
	const struct report_options *options;
	enum weight weight;
	bool is_absolute; /* percentages are of all samples, chosen or not */
	const struct filter *filter;
	const struct warnings *warnings;
	const struct profile *profile;
	struct places places;
	struct places functions; /* by dso and symbol, if there is anything to peek at */
	struct rows rows;
};

/* The rows of one counter. */
struct report_section {
	const struct counter *counter;
	struct cost total;
	struct cost whole; /* that percentages are of */
	struct row *const *rows;
	size_t row_count;
};

/* The section after `previous`, which is zeroed for the first. False at the end. */
bool report_next_section(const struct report *report, struct report_section *previous);

/* The share of `cost` in its section, in percent. */
double report_percent(const struct report *report, const struct report_section *section,
		      struct cost cost);

bool report_shows_row(const struct report *report, const struct report_section *section,
		      const struct row *row, double limit);

/* It has at least the nodes of `limit` percent. Call tree_deinit() even after an error. */
struct error *report_build_tree(const struct report *report, const struct report_section *section,
				double limit, struct tree *tree);

/* Call peek_deinit() even after an error. */
struct error *report_build_peek(const struct report *report, const struct report_section *section,
				struct peek *peek);

struct error *write_report_text(struct writer *out, const struct style *style,
				const struct report *report);
struct error *write_report_json(struct writer *out, const struct report *report);
