/* A pprof profile in place of a capture. */
#pragma once

#include "profile/builder.h"
#include "replay/pipeline.h"

/* Fills the empty profile of `builder` with the samples that the pipeline's filter chooses. */
struct error *import_pprof(struct pipeline *pipeline, struct profile_builder *builder);
