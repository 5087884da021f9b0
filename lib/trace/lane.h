/* One trace buffer as a sequence of items with the capture's times, across its holes. */
#pragma once

#include "capture/trace_data.h"
#include "trace/decoder.h"

/* Zeroed but for its first three members, it is at its start. */
struct lane {
	const struct trace_data *trace;
	const struct trace_buffer *buffer;
	struct decoder_options options;

	uint64_t time;		/* no later item is earlier; 0 while unknown */
	struct trace_item item; /* the next one; ITEM_NOTHING if it has yet to be read */
	uint64_t item_time;

	struct decoder *decoder; /* NULL between stretches */
	size_t stretches_done;
	uint64_t tsc, released, repeats_until;
	uint32_t reads;
	bool has_started;
};

static inline bool lane_is_finished(const struct lane *lane)
{
	return lane->has_started && lane->item.kind == ITEM_NONE;
}

static inline bool lane_has_item(const struct lane *lane)
{
	return lane->item.kind > ITEM_NOTHING;
}

/* When its next item happens, at the earliest. */
static inline uint64_t lane_next_time(const struct lane *lane)
{
	return lane_has_item(lane) ? lane->item_time : lane->time;
}

/* Reads a little further, which may or may not give an item. Any code that it reads is of `time`.
 */
struct error *lane_read(struct lane *lane);

void lane_deinit(struct lane *lane);
