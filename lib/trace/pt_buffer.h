/* One trace buffer as a sequence of items with the capture's times, across its holes. */
#pragma once

#include "capture/trace_data.h"
#include "trace/decoder.h"

/* Zeroed but for its first three members, it is at its start. */
struct pt_buffer {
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

static inline bool pt_buffer_is_finished(const struct pt_buffer *reader)
{
	return reader->has_started && reader->item.kind == ITEM_NONE;
}

static inline bool pt_buffer_has_item(const struct pt_buffer *reader)
{
	return reader->item.kind > ITEM_NOTHING;
}

/* When its next item happens, at the earliest. */
static inline uint64_t pt_buffer_next_time(const struct pt_buffer *reader)
{
	return pt_buffer_has_item(reader) ? reader->item_time : reader->time;
}

/*
 * Reads a little further, which may or may not give an item.
 * Any code that it reads is of `time`.
 */
struct error *pt_buffer_read(struct pt_buffer *reader);

void pt_buffer_deinit(struct pt_buffer *reader);
