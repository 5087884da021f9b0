/*
 * Runs a pipeline into a profile, so that memory follows the
 * distinct stacks and not the samples.
 */
#pragma once

#include "profile/builder.h"
#include "replay/pipeline.h"

/*
 * Reads the capture to its end, and initializes `builder` with all of it. `kept` is an enum kept.
 * Call profile_builder_deinit() even after an error.
 */
struct error *collect_profile(struct pipeline *pipeline, uint32_t kept,
			      struct profile_builder *builder);
