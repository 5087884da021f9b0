/* Unwinds the samples of a pipeline into a rewritten capture. */
#pragma once

#include "capture/rewrite.h"
#include "profile/pipeline.h"

/* Runs the pipeline, which `wants_frames`, to its end. */
struct error *rewrite_samples(struct pipeline *pipeline, struct rewriter *rewriter);
