/*
 * Keeps the last sample that Wine's watchpoint has taken of
 * each thread: see stack/system_call.h.
 */
#pragma once

#include "replay/batch.h"

/* A zeroed one is empty. */
struct watchpoint {
	struct table hits; /* by tid */
};

/* Before the capture is closed. */
void watchpoint_deinit(struct watchpoint *watchpoint);

/* Each is false if memory ran out. This is for a sample of the watchpoint itself, */
MUST_CHECK bool watchpoint_note(struct watchpoint *watchpoint, const struct unwound *sample);

/* and this for any other: it sets `last_entry`, to a copy that lasts as long as the batch. */
MUST_CHECK bool watchpoint_attach(const struct watchpoint *watchpoint, struct batch *batch,
				  struct unwound *sample);

/* For an event that is no sample: forgets the hits that may no longer be their threads' last. */
void watchpoint_follow(struct watchpoint *watchpoint, const struct event *event);
