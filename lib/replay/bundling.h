/* Puts the files that a pipeline has used into a bundle. */
#pragma once

#include "replay/pipeline.h"

/*
 * In this order. The pipeline is finished, has described its sites, and `needs_stored_files`.
 * `rewritten` takes the place of its capture, unless it is NULL.
 */
struct error *add_capture_to_bundle(const struct pipeline *pipeline,
				    const struct file_part *rewritten,
				    struct bundle_writer *writer);
struct error *add_files_to_bundle(const struct pipeline *pipeline, struct bundle_writer *writer);
struct error *add_sources_to_bundle(const struct pipeline *pipeline, struct findings *findings,
				    struct bundle_writer *writer);
