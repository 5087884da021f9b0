/* One pass over a capture without unwinding, for what it holds rather than where the time went. */
#pragma once

#include "capture/capture.h"
#include "profile/counts.h"

struct survey {
	const struct capture_info *info;
	VEC(struct cost) totals;	/* by counter */
	uint64_t first_time, last_time; /* of the samples; 0 if they have none */
	const char *arch_name;		/* as stated, or else as inferred; NULL if neither */
	VEC(struct recorded_build_id) build_ids; /* from the header, then from the mappings */

	struct string_pool strings;
	struct capture *capture;
	struct locator *locator;
	struct machine machine;
};

/* Call survey_deinit() even after an error. */
struct error *survey_take(struct survey *survey, const char *path,
			  const struct pipeline_options *options);
void survey_deinit(struct survey *survey);
