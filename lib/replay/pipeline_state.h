/* What the files of the pipeline share. Its users see only pipeline.h. */
#pragma once

#include "replay/dso_task.h"
#include "replay/pipeline.h"
#include "replay/watchpoint.h"

#define MAX_BATCHES 32

struct pipeline {
	const struct pipeline_options *options;
	struct string_pool *strings;
	struct capture *capture;
	struct locator *locator;
	struct machine machine;
	struct event_source event_source;
	struct pool *pool;
	struct batch_context context;
	struct dso_task kernel_task;
	struct caching_task caching;
	struct stitcher *stitcher;
	struct table idle_threads; /* that are hidden */
	struct watchpoint watchpoint;
	struct repeats *repeats;   /* may be NULL */
	struct detailer *detailer; /* likewise */
	uint64_t sample_count;
	struct id_range times;
	/* Of all samples; 0 unless the capture states it, or the filter needs it. */
	uint64_t last_time;
	struct shaper shaper;
	VEC(struct cost) unfiltered; /* by counter */

	/* A ring. Batches from `consumed` up to `submitted` are with the pool, or done. */
	struct batch *batches[MAX_BATCHES];
	uint64_t ring_size, submitted, consumed;
	struct batch *current; /* the one being handed out */

	struct event held_back; /* waits until no batch is left, unless it is EVENT_END */
	bool has_filter, has_read_all, is_finished;
};

/* Whether names or stacks leave the pipeline, or choose samples, before it has read all. */
static inline bool uses_names(const struct pipeline_options *options)
{
	return options->wants_frames || options->tail_calls || options->stitches ||
	       filter_names_leaves(&options->filter);
}

static inline bool can_read(const struct pipeline *pipeline)
{
	return !pipeline->has_read_all && pipeline->held_back.kind == EVENT_END;
}

/* No batch may be with the pool. The resolvers go with the batches. */
void pipeline_drop_batches(struct pipeline *pipeline);
void pipeline_drop_resolvers(struct pipeline *pipeline);

/* Reads on until the batch is full, or can_read() no longer holds. */
struct error *pipeline_fill_batch(struct pipeline *pipeline, struct batch *batch);

/*
 * Another pass over the capture, which borrows the threads, the names and the locator of
 * `pipeline`. Even after an error, `*ret` is for pipeline_close_pass(), which accepts NULL there.
 */
struct error *pipeline_open_pass(const struct pipeline *pipeline,
				 const struct pipeline_options *options, struct pipeline **ret);
void pipeline_close_pass(struct pipeline **pass);

/* Makes the passes that the options need before the first sample can be handed out. */
struct error *pipeline_make_first_passes(struct pipeline *pipeline);
