/* One pass over a capture without naming, for what it holds rather than where the time went. */
#pragma once

#include "profile/cost.h"
#include "replay/missing.h"

struct capture_summary {
	const struct capture_info *info;
	VEC(struct cost) totals;	/* by counter */
	uint64_t first_time, last_time; /* of the samples; 0 if they have none */
	const char *arch_name;		/* as stated, or else as inferred; NULL if neither */
	VEC(struct recorded_build_id) build_ids; /* from the header, then from the mappings */

	missing_files missing;
};

/* Runs the pipeline to its end. Call capture_summary_deinit() even after an error. */
struct error *capture_summary_collect(struct capture_summary *summary, struct pipeline *pipeline);
void capture_summary_deinit(struct capture_summary *summary);
