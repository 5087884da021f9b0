/* Unwinds the samples of a pipeline into a rewritten capture. */
#pragma once

#include "capture/rewrite.h"
#include "replay/pipeline.h"

struct rewriting {
	struct rewriter *rewriter;
	uint32_t max_frames; /* of the new chains; 0 for no limit */
	uint64_t dumps;	     /* how many it has unwound so far */
	uint64_t cut_dumps;  /* those of them whose stack a missing file has cut */
};

/* Runs the pipeline, which `wants_frames`, to its end. */
struct error *rewrite_samples(struct pipeline *pipeline, struct rewriting *rewriting);
