/* The description of a rewritten capture. */
#pragma once

#include "base/encoder.h"
#include "capture/input.h"
#include "capture/redaction.h"

/* Whether a feature still holds after the rewriting. */
bool feature_survives(uint64_t feature, bool is_redacted);

/* Each changes what `encoder` has from `offset` on, so that it describes chains and not dumps. */
void rewrite_attr(struct encoder *encoder, size_t offset, size_t size);
void rewrite_event_desc(struct encoder *encoder, size_t offset);

/* Appends the contents of FEATURE_COMPRESSED. */
void encode_compression(struct encoder *encoder, uint32_t level);

/*
 * A whole file-mode capture around `data`. `level` is that of its
 * compression, or 0. `redaction` may be NULL.
 */
struct error *write_file_mode(const struct input *input, struct redaction *redaction,
			      struct file_part data, uint32_t level, struct sink *out);
