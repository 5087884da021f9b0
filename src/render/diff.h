/* What `perfsym diff` shows. */
#pragma once

#include "query/change_tree.h"
#include "query/regressions.h"
#include "render/cells.h"
#include "render/report.h"

struct diff_options {
	name_list paths[SIDE_COUNT];
	double fail_over;    /* in percent; negative if the user gave none */
	bool fails_on_total; /* this and the next narrow what that looks at */
	pattern_list fails_on;
	bool normalizes;
	bool only_old; /* no row for a function that is new */

	/* With a separator. */
	enum {
		COMPUTE_DELTA_ABS,
		COMPUTE_DELTA,
		COMPUTE_RATIO
	} compute;
	bool shows_periods;
};

enum gate_verdict {
	GATE_NONE, /* nobody has asked */
	GATE_PASS,
	GATE_REGRESSION,
	GATE_UNDECIDED, /* lost samples could hide one */
};

struct diff_view {
	const struct diff_options *options;
	const struct report_options *layout;
	const struct comparison *comparison;
	const struct counter *counter;
	const struct difference *table, *functions; /* by the user's keys, and by function */
	const struct regressions *regressions;
	const struct change_tree *tree; /* may be NULL */
	enum gate_verdict verdict;
	struct cost wholes[SIDE_COUNT]; /* that shares are of */
	const struct warnings *warnings;
};

/* The share of its self cost, in percent. */
double diff_share(const struct diff_view *view, const struct difference_row *row, enum side side);

/* Whether its self cost, or its total beyond noise, has changed by `limit` percent of the larger
 * total. */
bool diff_shows_row(const struct diff_view *view, const struct difference_row *row, double limit);

/* One for each run of a difference. */
typedef VEC(struct cells) cells_list;

MUST_CHECK bool diff_cells_init(cells_list *cells, struct writer *out, const struct diff_view *view,
				const struct difference *difference);
void diff_cells_deinit(cells_list *cells);

struct error *write_diff_text(struct writer *out, const struct style *style,
			      const struct diff_view *view);
void write_diff_json(struct writer *out, const struct diff_view *view);

/* The columns and values of perf diff -t. */
struct error *write_diff_separated(struct writer *out, const struct diff_view *view);
