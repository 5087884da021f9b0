/*
 * Plays all buffers of a trace beside the capture's other events, and gives each item to its
 * thread: the buffer's own, or the one that the switch records put on the buffer's CPU at that
 * time.
 */
#pragma once

#include "machine/machine.h"
#include "trace/synthesis.h"

struct trace_gaps {
	uint64_t counts[GAP_KIND_COUNT];
	const char *first_missing; /* the path of code that was lacking; may be NULL */
};

struct tracer;

/* The arguments are borrowed. NULL if memory ran out. */
struct tracer *tracer_create(const struct trace_data *trace, struct machine *machine,
			     const struct itrace *options, struct trace_counters counters);

/* Accepts NULL. */
void tracer_destroy(struct tracer *tracer);

/*
 * The next sample that comes before `upcoming`, with a chain that is valid until the next call.
 * EVENT_END if there is none; then `upcoming` is taken to have happened.
 */
struct error *tracer_next(struct tracer *tracer, const struct event *upcoming, struct event *ret);

const struct trace_gaps *tracer_gaps(const struct tracer *tracer);

/* The end of a sentence that starts "Here…". */
const char *trace_gap_text(enum trace_gap gap);

/* The names that the output uses. */
const char *trace_gap_name(enum trace_gap gap);
const char *trace_step_name(enum trace_step step);
