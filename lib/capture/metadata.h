/*
 * What describes a capture: the features of a file, and the
 * records that stand in for them in a pipe.
 */
#pragma once

#include "capture/attr.h"

struct metadata {
	struct capture_info info;
	struct attr_table attrs;
	struct cursor early_names; /* an EVENT_DESC that came before its attrs */
};

void metadata_init(struct metadata *metadata);
void metadata_deinit(struct metadata *metadata);

/* Whether metadata_read_feature() has any use for this feature. */
bool metadata_wants_feature(uint64_t feature);

/* Takes what is readable, and notes the rest as damage. */
struct error *metadata_read_feature(struct metadata *metadata, uint64_t feature,
				    struct cursor contents);

/* A table of names by config, from the header of an old file or one record of an old pipe. */
struct error *metadata_read_event_types(struct metadata *metadata, struct cursor entries);

/* Any record that the recorder wrote itself. Those that describe nothing are ignored. */
struct error *metadata_read_record(struct metadata *metadata, struct span record);

/* The readers of some features. Each fails the cursor if it is cut short. */
struct error *metadata_read_build_ids(struct metadata *metadata, struct cursor *entries);
struct error *metadata_read_event_desc(struct metadata *metadata, struct cursor *contents);
struct error *simpleperf_read_meta(struct metadata *metadata, struct cursor *contents);
struct error *simpleperf_read_files(struct metadata *metadata, struct cursor *contents);
struct error *simpleperf_read_file_messages(struct metadata *metadata, struct cursor *contents);

/* The path in one entry of either of those features, which starts with its size. */
struct span simpleperf_path_of_entry(uint64_t feature, struct span entry);
struct error *metadata_read_tracing_data(struct metadata *metadata, struct cursor *contents);
struct error *metadata_read_cpu_id(struct metadata *metadata, struct cursor *contents);

/* The bodies of AUXTRACE_INFO and TIME_CONV. */
void metadata_read_trace_setup(struct metadata *metadata, struct cursor body);
void metadata_read_time_conversion(struct metadata *metadata, struct cursor body);
