/* What `perfsym diff` shows. */
#pragma once

#include "query/difference.h"
#include "render/style.h"
#include "render/warnings.h"

struct diff_options {
	double fail_over; /* in percent; negative if the user gave none */
	bool normalizes;
};

struct diff_view {
	const struct difference *difference;
	const struct counter *counter;
	enum weight weight;
	double percent_limit; /* negative if the user gave none */
	const struct warnings *warnings;
	const struct profile *profiles[SIDE_COUNT];
	struct cost wholes[SIDE_COUNT]; /* that shares are of */
};

void write_diff_text(struct writer *out, const struct style *style, const struct diff_view *view);
void write_diff_json(struct writer *out, const struct diff_view *view);
