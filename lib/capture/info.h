/* What a capture says about itself. A pipe tells it bit by bit, so it is whole only at the end. */
#pragma once

#include "base/arena.h"
#include "base/sink.h"
#include "base/symbol_list.h"
#include "base/vec.h"
#include "capture/event.h"

struct record_count {
	uint32_t type;
	uint64_t count;
};

typedef VEC(const struct counter *) counter_list;

/* A file of the capture, unpacked and seekable. */
struct capture_file {
	const char *name; /* within its directory; NULL if the capture is a single file */
	struct file_part contents;
};

typedef VEC(struct capture_file) capture_files;

/* How a hardware trace was recorded. */
struct trace_setup {
	const char *name; /* such as "Intel PT"; NULL if there is none */
	bool is_intel_pt, is_snapshot;
	bool has_times;
	bool is_ordered; /* the other records have times too */
	uint64_t time_shift, time_multiplier, time_zero;
	uint32_t counter_type;
	uint32_t crystal_numerator, crystal_denominator; /* the ratio of the TSC to that clock */
	uint8_t mtc_frequency, nominal_frequency;
	uint16_t cpu_family;
	uint8_t cpu_model, cpu_stepping;
};

/* From the processor's time stamp counter to the capture's clock. */
static inline uint64_t time_from_tsc(const struct trace_setup *setup, uint64_t tsc)
{
	uint64_t shift = setup->time_shift % 64;

	return setup->time_zero + (tsc >> shift) * setup->time_multiplier +
	       ((tsc & (BIT(shift) - 1)) * setup->time_multiplier >> shift);
}

/* The kernel's description of a tracepoint. */
struct tracepoint_format {
	uint64_t id; /* the config of its counter */
	const char *system, *text;
};

struct tracing_data {
	bool big_endian;
	uint8_t long_size;
	VEC(struct tracepoint_format) formats;
	size_t task_names_offset, task_names_size; /* where it lists the names of all processes */
};

/* perf record --off-cpu ends with sums of the short waits, and gives them times from this on. */
#define OFF_CPU_SUMS_TIME UINT64_C(0xffffffff00000000)

/* What a reader gives up to keep its memory bounded. */
enum capture_limit {
	LIMIT_SORTED_STRETCHES,
	LIMIT_LINE_BEHIND_DEFERRED,
	LIMIT_DEFERRED_SAMPLES,
	CAPTURE_LIMIT_COUNT,
};

/* What passing it did to the result. */
const char *capture_limit_text(enum capture_limit limit);

/*
 * Strings are NULL and numbers 0 where the capture is silent.
 * All of it lasts as long as the capture.
 */
struct capture_info {
	const char *path;
	enum {
		LAYOUT_FILE,
		LAYOUT_PIPE,
		LAYOUT_DIRECTORY,
		LAYOUT_PPROF, /* no capture, but a profile: it has no events */
	} layout;
	struct span pprof; /* all of that, unpacked */
	bool big_endian, compressed;
	uint64_t size;
	const char *directory;	     /* that it is in; NULL for standard input */
	const struct bundle *bundle; /* that it came in, if any */
	/* Of its file as it is stored, if it has one. Times are nanoseconds since 1970. */
	uint64_t file_size, created_at, written_at;

	const char *hostname, *os_release, *perf_version, *arch_name, *cpu_description;
	uint32_t cpus_online;
	uint64_t memory_bytes;
	uint64_t first_sample_time, last_sample_time;
	uint64_t clock_origin; /* what turns its times into nanoseconds since 1970 */
	bool has_clock_origin;
	VEC(const char *) command_line;
	VEC(int32_t) first_threads; /* the tids that the recording was started on */
	counter_list counters;
	VEC(struct recorded_build_id) build_ids;
	symbol_lists symbol_lists; /* that simpleperf has embedded */
	struct trace_setup trace;
	struct tracing_data tracing;

	VEC(struct record_count)
	record_counts;	       /* by type; those of the last types seen may be left out */
	uint64_t lost_records; /* dropped because a ring buffer was full */
	uint64_t lost_samples; /* dropped, by the count of each event */
	bool losses_overlap;   /* the two describe the same losses */

	bool lacks_last_record; /* perf has ended its compressed data inside that */
	uint64_t passed_limits; /* a bit for each enum capture_limit */

	/* What could not be read, a sentence each. The capture is damaged if there is any. */
	VEC(const char *) damage;

	struct arena arena;
};

/* How many samples the recording lost, with none counted twice. */
uint64_t capture_info_lost(const struct capture_info *info);

/* perf's name for a record type, or NULL. */
const char *record_type_name(uint32_t type);

/* The rest is for this layer. */

struct error *capture_info_add_damage(struct capture_info *info, const char *format, ...)
	PRINTF_LIKE(2, 3);
MUST_CHECK bool capture_info_count_records(struct capture_info *info, uint32_t type,
					   uint64_t count);
void capture_info_deinit(struct capture_info *info);
