/* What `perfsym trace` shows of each sample that was made of a hardware trace. */
#pragma once

#include "render/script.h"

enum trace_detail {
	TRACE_CALLS,
	TRACE_BRANCHES,
	TRACE_INSTRUCTIONS
};

/* Each writes one line. The sample has its branch ends, and its sites are described. */
void write_step_text(struct writer *out, enum trace_detail detail, const struct unwound *sample);
void write_step_json(struct writer *out, enum trace_detail detail, const struct unwound *sample);
