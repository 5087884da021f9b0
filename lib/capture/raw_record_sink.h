/* How a rewriter gets the records that make no sample. */
#pragma once

#include "capture/capture.h"
#include "capture/input.h"

/*
 * Gets each record that is no sample, in order. What follows
 * one that it keeps goes to the spool too.
 */
struct raw_record_sink {
	struct error *(*keep)(struct raw_record_sink *raw_sink, struct span record);
	struct spool kept;
};

/* `raw_sink` is borrowed. */
const struct input *capture_attach_raw_sink(struct capture *capture,
					    struct raw_record_sink *raw_sink);
