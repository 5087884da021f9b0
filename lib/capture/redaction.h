/*
 * Takes out of a rewritten capture all that tells of processes none of whose samples are in it.
 * What is not known to be harmless goes too. Positions are offsets in the spool of kept records.
 */
#pragma once

#include "base/encoder.h"
#include "base/intern.h"
#include "capture/metadata.h"

struct redaction {
	const struct metadata *metadata;
	struct table runs; /* the latest, by pid */
	VEC(struct tied_record) records;
	size_t next_record; /* to be copied or left out */
	struct string_pool paths;
	struct table needed_paths;
	struct arena arena;
};

void redaction_init(struct redaction *redaction, const struct metadata *metadata);
void redaction_deinit(struct redaction *redaction);

/* Whether such a record, or feature, can stay at all. */
bool redaction_allows_record(uint32_t type);
bool redaction_allows_feature(uint64_t feature);

/* Each record that is kept, in order. False if memory ran out, here and below. */
MUST_CHECK bool redaction_add_record(struct redaction *redaction, struct span record,
				     uint64_t position);

/* A sample that stays. In the middle of exec, its callers are those of the program before. */
void redaction_add_sample(struct redaction *redaction, int32_t pid, uint64_t position,
			  bool is_in_exec);

/* After the last of both. */
MUST_CHECK bool redaction_finish(struct redaction *redaction);

/* Then: copies what stays of some kept records. Parts must come in order. */
struct error *redaction_copy(struct redaction *redaction, struct file_part part, struct sink *out);

/* Likewise for the feature that `encoder` has from `start` on, in place. */
MUST_CHECK bool redaction_edit_feature(struct redaction *redaction, uint64_t feature,
				       struct encoder *encoder, size_t start);
