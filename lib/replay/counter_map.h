/*
 * Which counter of a profile each of a capture's counts for.
 * Those of a hybrid CPU may share one.
 */
#pragma once

#include "profile/builder.h"
#include "replay/pipeline.h"

struct mapped_counter {
	uint32_t index;	   /* in the profile */
	const char *pmu;   /* interned; NULL unless it is of one kind of core */
	const char *event; /* interned: its name without that; NULL if it is to stay by itself */
};

/* A zeroed one is empty. */
struct counter_map {
	VEC(struct mapped_counter) counters; /* by their index in the capture */
	uint32_t count;			     /* in the profile */
};

void counter_map_deinit(struct counter_map *map);

/* Each is false if memory ran out. A pipe may bring more counters at any time. */
MUST_CHECK bool counter_map_update(struct counter_map *map, const struct pipeline *pipeline,
				   const struct profile *profile);

/* After the last sample: adds the counters to the profile. */
MUST_CHECK bool counter_map_finish(struct counter_map *map, const struct pipeline *pipeline,
				   struct profile_builder *builder);
