/* The terminal browser. */
#pragma once

#include "profile/profile.h"
#include "query/stack_filter.h"
#include "render/command_line.h"
#include "render/warnings.h"

#define BROWSER_NEEDS                                                                              \
	(KEEP_THREADS | KEEP_FUNCTIONS | KEEP_LINES | KEEP_TIMELINE | KEEP_MISSING_FILES |         \
	 KEEP_SOURCES | KEEP_WAIT | KEEP_STATE | KEEP_WAKINGS)

/* All of it is borrowed. */
struct browse_request {
	struct profile *profile; /* which keeps BROWSER_NEEDS */
	const given_options *given;
	const name_list *paths;
	struct warnings *warnings;
	enum weight weight;
	bool is_absolute, orders_by_total, is_intel, stitches, scans;
};

/* Returns when the user quits. */
struct error *browse(const struct browse_request *request);
