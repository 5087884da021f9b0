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

enum graph_style {
	STYLE_TREE,
	STYLE_FRACTAL, /* a tree whose shares are of the line above */
	STYLE_FLAT,    /* under each row, its stacks with a line for each frame */
	STYLE_FOLDED,  /* or with one for each stack */
};

struct report_options {
	struct key_list keys;
	pattern_list peeks;
	enum children children;
	double percent_limit;	   /* negative if the user gave none */
	const char *symbol_filter; /* a part of the name; may be NULL */
	bool ranks_branches;
	bool explains_waits; /* under the costliest rows: their callers, and their wakers */
	bool keeps_names_whole, keeps_paths_whole;

	enum graph graph;
	enum graph_style graph_style;
	enum measure graph_measure; /* samples or the period, in place of shares; else none */
	double graph_limit;	    /* negative if the user gave none */
	uint32_t most_chains;	    /* under a row, or below a node; 0 for all */
	bool has_graph_order;
	bool graph_has_addresses; /* which only the keys can give it */

	struct column_list columns; /* after the usual ones, or in their place */
	bool has_own_columns;
	bool shows_counts, shows_periods, shows_modes;
	range_list widths;
	const char *separator; /* for programs; NULL for people */
	bool is_hierarchy, groups;
	uint32_t deciding_member;
	bool is_latency;
	bool is_quiet; /* with a separator: no comments */
};

static inline bool has_chains(const struct report_options *options)
{
	return options->graph != GRAPH_NONE && options->graph_style >= STYLE_FLAT;
}

static inline bool needs_functions(const struct report_options *options)
{
	return options->peeks.len || has_chains(options) || options->explains_waits;
}

struct report {
	const struct report_options *options;
	enum weight weight;
	bool is_absolute; /* percentages are of all samples, chosen or not */
	const struct filter *filter;
	const struct warnings *warnings;
	const struct profile *profile;
	struct pool *pool; /* may be NULL */
	struct places places;
	struct places functions; /* by dso and symbol, if needs_functions() */
	struct rows rows;
	uint32_t *group_sizes; /* see rows_group(); NULL unless it has groups */
};

/* The rows of one counter. */
struct report_section {
	const struct counter *counter;
	struct cost total;
	struct cost whole; /* that percentages are of */
	struct row *const *rows;
	size_t row_count;
	uint32_t member_count; /* 1; more for the leader of a group, and 0 for its followers */
};

/* The section after `previous`, which is zeroed for the first. False at the end. */
bool report_next_section(const struct report *report, struct report_section *previous);

/* The share of `cost` in its section, in percent. */
double report_percent(const struct report *report, const struct report_section *section,
		      struct cost cost);

/* The same for the row that a member of its group has. */
double report_member_percent(const struct report *report, const struct report_section *section,
			     uint32_t member, struct cost cost);

/* May be NULL. */
static inline const struct row *member_row(const struct row *row, uint32_t member)
{
	return row->members ? row->members[member] : row;
}

struct column_list report_columns(const struct report *report,
				  const struct report_section *section);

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

/* The columns and values of perf report -t. */
struct error *write_report_separated(struct writer *out, const struct report *report);
struct error *write_report_json(struct writer *out, const struct report *report);
