/* What a pipeline has used, as files: those to put into a bundle, and those that it lacked. */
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
struct error *add_sources_to_bundle(const struct pipeline *pipeline, struct warnings *warnings,
				    struct bundle_writer *writer);

/* A file that only the recording machine has. */
struct missing_file {
	const struct dso *dso; /* the first that needs it */
	const char *path;      /* on that machine */
};

typedef VEC(struct missing_file) missing_files;

/* By path. The pipeline is finished, and `notes_hidden_callers`. */
struct error *list_missing_files(const struct pipeline *pipeline, missing_files *files);
