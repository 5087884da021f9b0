/* What `perfsym report -b` shows. */
#pragma once

#include "render/report.h"
#include "replay/branches.h"

struct branch_view {
	struct writer *out;
	const struct style *style;
	const struct report_options *options;
	const counter_list *counters;
	const struct branch_counts *counts;
	const struct warnings *warnings;
};

void write_branches_text(const struct branch_view *view);
void write_branches_json(const struct branch_view *view);
