/* The events that the pipeline works on: the capture's own, and the samples that are made from
 * them. */
#pragma once

#include "profile/off_cpu.h"
#include "profile/warnings.h"
#include "trace/tracer.h"

struct intake {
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
void intake_init(struct intake *intake, struct capture *capture, struct machine *machine,
		 const struct itrace *itrace, enum time_kind time_kind);

/* Before the capture is closed. Accepts a zeroed one. */
void intake_deinit(struct intake *intake);

/* For intake_next() only. */
struct error *intake_next_made(struct intake *intake, struct batch *batch);
struct error *intake_consider_trace(struct intake *intake);

/* Puts the next event into the batch's next slot, with its setting if it is a sample. */
static inline struct error *intake_next(struct intake *intake, struct batch *batch)
{
	struct unwound *slot = &batch->samples[batch->count];

	if (unlikely(intake->makes_samples))
		return intake_next_made(intake, batch);

	struct error *err = capture_next(intake->capture, &slot->event);
	if (likely(!err && slot->event.kind == EVENT_SAMPLE))
		return machine_place_sample(intake->machine, &slot->event, &slot->setting);
	return !err && slot->event.kind == EVENT_TRACE_SETUP ? intake_consider_trace(intake) : err;
}

/* After the last event: what was not decoded or is not known. An error if a trace was required. */
struct error *intake_review(const struct intake *intake, struct warnings *warnings);
