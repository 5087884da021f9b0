/*
 * The events that the pipeline works on: the capture's own, and
 * the samples that are made from them.
 */
#pragma once

#include "profile/findings.h"
#include "replay/off_cpu.h"
#include "trace/tracer.h"

struct event_source {
	struct capture *capture;
	struct machine *machine;
	const struct itrace *itrace;
	bool makes_samples;

	struct trace_data trace;
	struct tracer *tracer; /* NULL unless a trace is being decoded */
	struct event upcoming; /* from the capture; it waits for the trace to reach its time */
	bool has_upcoming;
	struct off_cpu off_cpu;
};

/* The arguments are borrowed. */
void event_source_init(struct event_source *source, struct capture *capture,
		       struct machine *machine, const struct itrace *itrace,
		       struct wait_options waits);

/* Before the capture is closed. Accepts a zeroed one. */
void event_source_deinit(struct event_source *source);

/* For event_source_next() only. */
struct error *event_source_next_made(struct event_source *source, struct batch *batch);
struct error *event_source_consider_trace(struct event_source *source);

/* Puts the next event into the batch's next slot, with its setting if it is a sample. */
static inline struct error *event_source_next(struct event_source *source, struct batch *batch)
{
	struct unwound *slot = &batch->samples[batch->count];

	if (unlikely(source->makes_samples))
		return event_source_next_made(source, batch);

	struct error *err = capture_next(source->capture, &slot->event);
	if (likely(!err && slot->event.kind == EVENT_SAMPLE))
		return machine_place_sample(source->machine, &slot->event, &slot->setting);
	return !err && slot->event.kind == EVENT_TRACE_SETUP ? event_source_consider_trace(source)
							     : err;
}

/* After the last event: what was not decoded or is not known. An error if a trace was required. */
struct error *event_source_review(const struct event_source *source, struct findings *findings);
