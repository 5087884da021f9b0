/* What `perfsym script` shows of each sample. Their sites must be described. */
#pragma once

#include "render/json.h"
#include "replay/batch.h"
#include "trace/tracepoints.h"

#define COMM_WIDTH 16

enum field {
	FIELD_COMM,
	FIELD_PID,
	FIELD_TID,
	FIELD_CPU,
	FIELD_TIME,
	FIELD_PERIOD,
	FIELD_EVENT,
	FIELD_TRACE,
	FIELD_ADDR,
	FIELD_DATA_SRC,
	FIELD_WEIGHT,
	FIELD_IP,
	FIELD_SYM,
	FIELD_SYMOFF,
	FIELD_DSO,
	FIELD_SRCLINE,
	FIELD_PHYS_ADDR,
	FIELD_DATA_PAGE_SIZE,
	FIELD_CODE_PAGE_SIZE,
	FIELD_BRSTACK,
	FIELD_BRSTACKSYM,
	FIELD_COUNT,
};

#define DEFAULT_FIELDS                                                                             \
	(BIT(FIELD_COMM) | BIT(FIELD_TID) | BIT(FIELD_CPU) | BIT(FIELD_TIME) | BIT(FIELD_PERIOD) | \
	 BIT(FIELD_EVENT) | BIT(FIELD_TRACE) | BIT(FIELD_IP) | BIT(FIELD_SYM) |                    \
	 BIT(FIELD_SYMOFF) | BIT(FIELD_DSO))

#define BRANCH_FIELDS (BIT(FIELD_BRSTACK) | BIT(FIELD_BRSTACKSYM))

struct script_options {
	uint64_t fields; /* a bit for each enum field */
	bool shows_nanoseconds, hides_callchains;
	bool names_cpu; /* -F does, so that an unknown one is shown too */
	size_t event_width, max_frames;
	struct tracepoints *tracepoints;
	struct plain_strings *plain;
	const bool *kept; /* which frames of this sample a filter has left; NULL for all */
};

/* Goes through the frames that are shown of a sample, inline ones included. Zero the others. */
struct frame_cursor {
	const struct script_options *options;
	const struct unwound *sample;
	uint32_t depth, level;
	size_t position;
	const struct frame *frame;
	const struct source_frame *source;
};

/* Sets `frame` and `source`. False at the end. */
static inline bool next_shown_frame(struct frame_cursor *cursor)
{
	const bool *kept = cursor->options->kept;

	while (cursor->depth < cursor->sample->depth &&
	       cursor->position < cursor->options->max_frames) {
		cursor->frame = &cursor->sample->frames[cursor->depth];

		const struct description *description = site_description(cursor->frame->site);
		cursor->source = &description->frames[cursor->level++];
		if (cursor->level == description->count) {
			cursor->level = 0;
			cursor->depth++;
		}
		cursor->position++;
		if (!kept || kept[cursor->position - 1])
			return true;
	}
	return false;
}

/* The name of a field in `-F`. */
const char *field_name(enum field field);

/* In the form of `perf script`, which other tools parse. */
void write_sample_text(struct writer *out, const struct script_options *options,
		       const struct unwound *sample);

/* One line. */
void write_sample_json(struct writer *out, const struct script_options *options,
		       const struct unwound *sample);

/* The parts of those that `perfsym trace` shares. */

/* The command, thread, CPU and time. */
void put_sample_origin(struct writer *out, const struct script_options *options,
		       const struct unwound *sample, size_t comm_width);

/* "name+0x1f", or "[unknown]". */
void put_symbol_with_offset(struct writer *out, const struct frame *frame);

/* The members from "comm" to "time". */
void json_sample_origin(struct json *json, const struct unwound *sample);

/* The members of a frame of the stack, but for how it was found. */
void json_frame(struct json *json, const struct frame *frame, const struct source_frame *source);
