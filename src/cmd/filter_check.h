/* A filter that a capture cannot answer would silently choose nothing, so it is an error. */
#pragma once

#include "capture/info.h"
#include "query/filter.h"
#include "replay/pipeline.h"

struct error *check_fields(const struct filter *filter, const struct capture_info *info);

/* `path` is NULL for the counters of several captures. */
struct error *check_events(const struct filter *filter, const char *path,
			   const counter_list *counters);

/* Whether the capture has what the keys and the weight look at. */
struct error *check_details(const struct pipeline_options *options,
			    const struct capture_info *info);
