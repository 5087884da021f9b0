/*
 * The bytes of a hardware trace. A capture stores them in pieces, each long after the records of
 * its time, so they are joined in a temporary file before the capture is read in order.
 */
#pragma once

#include "capture/info.h"

/* A part of a buffer without holes. */
struct trace_stretch {
	uint64_t start, size; /* in the joined file */
	uint64_t reference;   /* a whole TSC value of about its time */
	bool ends_in_loss;
};

/* All that one CPU, or else one thread, has traced. */
struct trace_buffer {
	int32_t cpu, tid;
	size_t first_stretch, stretch_count;
};

struct trace_data {
	struct trace_setup setup;
	struct span bytes; /* mapped */
	VEC(struct trace_buffer) buffers;
	VEC(struct trace_stretch) stretches;
};

struct input;

/* For this layer: see capture_gather_trace(). */
struct error *trace_data_gather(struct trace_data *trace, const struct input *first);

/* Accepts a zeroed one. */
void trace_data_deinit(struct trace_data *trace);
