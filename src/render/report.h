/* What `perfsym report` shows, as text or as JSON. */
#pragma once

#include "query/rows.h"
#include "query/tree.h"
#include "render/style.h"
#include "replay/review.h"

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
	enum key keys[KEY_COUNT];
	size_t key_count;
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

	const struct filter *filter;
	const struct warnings *warnings;
	struct counts counts;
	struct places places;
	struct rows rows;
};

/* The rows of one counter. */
struct report_section {
	const struct counter *counter;
	struct cost total;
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

/* Call tree_deinit() even after an error. */
struct error *report_build_tree(const struct report *report, const struct report_section *section,
				struct tree *tree);

/* The name of a key in options and in JSON; NULL for one that users cannot choose. */
const char *key_name(enum key key);

struct error *write_report_text(struct writer *out, const struct style *style,
				const struct report *report);
struct error *write_report_json(struct writer *out, const struct report *report);
