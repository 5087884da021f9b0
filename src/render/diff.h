/* What `perfsym diff` shows. */
#pragma once

#include "query/difference.h"
#include "render/style.h"
#include "render/warnings.h"

struct diff_options {
	double fail_over; /* in percent; negative if the user gave none */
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

struct diff_view {
	const struct difference *difference;
	const struct counter *counter;
	enum weight weight;
	double percent_limit; /* negative if the user gave none */
	const struct warnings *warnings;
	const struct profile *profiles[SIDE_COUNT];
	struct cost wholes[SIDE_COUNT]; /* that shares are of */
	const struct diff_options *options;
};

void write_diff_text(struct writer *out, const struct style *style, const struct diff_view *view);
void write_diff_json(struct writer *out, const struct diff_view *view);

/* The columns and values of perf diff -t. */
struct error *write_diff_separated(struct writer *out, const struct diff_view *view,
				   const char *separator);
