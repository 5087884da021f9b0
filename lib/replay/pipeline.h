/*
 * From a capture to unwound samples in time order. The calling thread reads, orders and consumes;
 * workers unwind batches in between. The number of threads never changes the result.
 */
#pragma once

#include "profile/cost.h"
#include "replay/details.h"
#include "replay/event_source.h"
#include "replay/repeats.h"

/*
 * Hears of each event that is no sample, as it is read: ahead
 * of the samples that are handed out.
 */
struct record_observer {
	/* The machine has applied it. `ordinal` is that of the next sample. */
	struct error *(*note)(struct record_observer *self, const struct event *event,
			      uint64_t ordinal);
};

/* All that it points to is borrowed. */
struct pipeline_options {
	struct locate_options locate;
	struct filter filter;
	struct filter_usage *usage; /* may be NULL if the filter is empty */
	struct detail_options details;
	struct record_observer *observer; /* may be NULL */
	struct itrace itrace;
	struct wait_options waits;
	uint32_t threads;    /* 0: one per core */
	uint32_t max_frames; /* 0: no limit */
	bool demangle, inlines, lines;
	bool declarations;     /* which a filter by names brings about too */
	bool repairs;	       /* what frame pointers get wrong */
	bool scans;	       /* the dump, where unwinding stops */
	bool keeps_watchpoint; /* the samples of Wine's, even if the filter does not name it */
	bool tail_calls;       /* are put back */
	bool stitches;	       /* which takes a first pass over the capture */
	bool wants_frames;   /* with their sites described, instead of only the ids of the sites */
	bool wants_no_names; /* then they are not described */
	bool wants_branches; /* their ends, beside the frames */
	bool takes_pprof;    /* then pipeline_next() is not for a capture of LAYOUT_PPROF */
	bool needs_stored_files;   /* of the capture, which then does not stream */
	bool notes_hidden_callers; /* see `may_hold_callers` in struct dso */

	/* Called now and then on the calling thread. `total` is 0 if unknown. May be NULL. */
	void (*progress)(void *context, uint64_t bytes_read, uint64_t total);
	void *progress_context;
};

struct pipeline;

struct error *pipeline_open(const char *path, const struct pipeline_options *options,
			    struct pipeline **ret);

/* Goes on to another capture. Names last, but sites and counters do not. Stop after an error. */
struct error *pipeline_switch(struct pipeline *pipeline, const char *path);

/* Ends the life of its sites, names and counters. Accepts NULL. */
void pipeline_close(struct pipeline *pipeline);

struct unwound_list {
	const struct unwound *data;
	size_t len;
};

/* From now on repeats go there, and are not handed out. It is borrowed until the last sample. */
void pipeline_fold_repeats(struct pipeline *pipeline, struct repeats *repeats);

/* The next chosen samples, valid until the next call; none at the end. Stop after an error. */
struct error *pipeline_next(struct pipeline *pipeline, struct unwound_list *ret);

/*
 * For a sample with described frames: which of them, inline ones included, the filter keeps. NULL
 * if it keeps all. The result is valid until the next call.
 */
struct error *pipeline_shape(struct pipeline *pipeline, const struct unwound *sample,
			     const bool **kept_ret);

/* Of all its samples so far, chosen or not. */
struct cost pipeline_unfiltered_cost(const struct pipeline *pipeline,
				     const struct counter *counter);

/* From the first to the last of all its samples so far. */
struct id_range pipeline_sample_times(const struct pipeline *pipeline);

/* That of the first sample of the capture, from which offsets count. */
uint64_t pipeline_start_time(const struct pipeline *pipeline);

/* After the last sample. */
struct idleness pipeline_idleness(const struct pipeline *pipeline);

const struct pipeline_options *pipeline_options_of(const struct pipeline *pipeline);

/* After the last sample: describes every site that a stack has touched. */
struct error *pipeline_describe_sites(struct pipeline *pipeline);

/*
 * Once no more will be looked up: writes the cache on another thread, rather than at the end. The
 * caller must not use the binaries from now on.
 */
void pipeline_start_caching(struct pipeline *pipeline);

/* Lends its threads, until it is closed. */
struct pool *pipeline_pool(const struct pipeline *pipeline);

/* After the last sample: see event_source_review(). */
struct error *pipeline_review(const struct pipeline *pipeline, struct findings *findings);

/* See locator_recording_end(). */
uint64_t pipeline_recording_end(const struct pipeline *pipeline);

struct capture *pipeline_capture(const struct pipeline *pipeline);
const struct capture_info *pipeline_info(const struct pipeline *pipeline);

const struct filter *pipeline_filter(const struct pipeline *pipeline);

/* SIZE_MAX without a limit. */
size_t pipeline_max_frames(const struct pipeline *pipeline);

/* Whether the last sample has been handed out, so that no worker runs. */
bool pipeline_is_finished(const struct pipeline *pipeline);

/* Its dsos are to be looked at only once the pipeline is finished. */
const struct machine *pipeline_machine(const struct pipeline *pipeline);
