/* What the reader and the files of the rewriter share. */
#pragma once

#include "base/encoder.h"
#include "capture/capture.h"
#include "capture/input.h"

/* Gets each record that is no sample, in order, and whatever follows it. */
struct record_keeper {
	struct error *(*keep)(struct record_keeper *keeper, struct span record);
	struct spool kept;
};

/* capture.c. `keeper` is borrowed. */
const struct input *capture_attach_keeper(struct capture *capture, struct record_keeper *keeper);

/* rewrite_header.c */

/* Whether a feature still holds after the rewriting. */
bool feature_survives(uint64_t feature);

/* Each changes what `encoder` has from `offset` on, so that it describes chains and not dumps. */
void rewrite_attr(struct encoder *encoder, size_t offset, size_t size);
void rewrite_event_desc(struct encoder *encoder, size_t offset);

/* Appends the contents of FEATURE_COMPRESSED. */
void encode_compression(struct encoder *encoder, uint32_t level);

/* A whole file-mode capture around `data`. `level` is that of its compression, or 0. */
struct error *write_file_mode(const struct input *input, struct file_part data, uint32_t level,
			      struct sink *out);
