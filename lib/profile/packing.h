/* What a pipeline has used, as files: those to put into a bundle, and those that it lacked. */
#pragma once

#include "profile/pipeline.h"

/* The pipeline is finished, has described its sites, and `needs_stored_files`. */
struct error *pack_pipeline(const struct pipeline *pipeline, bool with_sources,
			    struct packer *packer);

/* A file that only the recording machine has. */
struct missing_file {
	const struct dso *dso; /* the first that needs it */
	const char *path;      /* on that machine */
};

typedef VEC(struct missing_file) missing_files;

/* By path. The pipeline is finished, and `notes_hidden_callers`. */
struct error *list_missing_files(const struct pipeline *pipeline, missing_files *files);
