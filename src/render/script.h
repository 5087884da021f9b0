/* What `perfsym script` shows of each sample. Their sites must be described. */
#pragma once

#include "render/json.h"
#include "replay/batch.h"
#include "trace/tracepoints.h"

#define COMM_WIDTH 16
#define ADDRESS_WIDTH 16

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
	FIELD_MISC,
	FIELD_TOD,
	FIELD_DSOFF,
	FIELD_INS_LAT,
	FIELD_CGROUP,
	FIELD_IREGS,
	FIELD_UREGS,
	FIELD_INSNLEN,
	FIELD_INSN,
	FIELD_COUNT,
};

#define DEFAULT_FIELDS                                                                             \
	(BIT(FIELD_COMM) | BIT(FIELD_TID) | BIT(FIELD_CPU) | BIT(FIELD_TIME) | BIT(FIELD_PERIOD) | \
	 BIT(FIELD_EVENT) | BIT(FIELD_TRACE) | BIT(FIELD_IP) | BIT(FIELD_SYM) |                    \
	 BIT(FIELD_SYMOFF) | BIT(FIELD_DSO))

#define BRANCH_FIELDS (BIT(FIELD_BRSTACK) | BIT(FIELD_BRSTACKSYM))

/* The keys of the details that the fields `addr` and `cgroup` need. */
#define SCRIPT_DETAILS STRINGS("cgroup", "symbol_daddr", "data_path")
enum {
	SCRIPT_CGROUP,
	SCRIPT_DATA_SYMBOL,
	SCRIPT_DATA_PATH
};

struct script_options {
	uint64_t fields; /* a bit for each enum field */
	bool shows_nanoseconds, hides_callchains;
	bool names_cpu; /* -F does, so that an unknown one is shown too */
	bool keeps_paths_whole;
	uint32_t record_classes; /* a bit for each enum record_class that is shown */
	enum {
		TIME_ABSOLUTE,
		TIME_SINCE_FIRST,
		TIME_SINCE_LAST
	} time_base;
	name_list last_frames; /* a stack ends at a function that has one of these names */

	const struct capture_info *info;
	size_t event_width, max_frames;
	bool has_time_origin;
	uint64_t time_origin;
	struct span instruction; /* of this sample, if a field shows it */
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

static inline bool is_last_frame(const struct script_options *options,
				 const struct source_frame *source)
{
	vec_for_each(name, &options->last_frames) {
		if (source->function && equals(source->function, *name))
			return true;
	}
	return false;
}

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
		if (unlikely(cursor->options->last_frames.len) &&
		    is_last_frame(cursor->options, cursor->source))
			cursor->depth = cursor->sample->depth;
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

/* The parts of that which no default field has, in their order. */
void put_memory_fields(struct writer *out, const struct script_options *options,
		       const struct unwound *sample);
void put_register_fields(struct writer *out, const struct script_options *options,
			 const struct unwound *sample);
void put_closing_fields(struct writer *out, const struct script_options *options,
			const struct unwound *sample);

static inline bool shows(const struct script_options *options, enum field field)
{
	return options->fields & BIT(field);
}

/* The line of a record that is no sample. `origin` is from capture_origin_of(). */
void write_record_text(struct writer *out, const struct script_options *options,
		       const struct unwound *origin, const char *text);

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
