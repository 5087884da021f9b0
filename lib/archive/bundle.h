/* A capture together with the files that it needs, as `perfsym archive` writes it. */
#pragma once

#include "archive/manifest.h"

/* A zeroed one is empty. Once it is read, any thread may use it. */
struct bundle {
	struct tarball tarball;
	bundled_files files;
	const char *harmed; /* the first member that is missing, or is not what was packed */
	size_t harmed_count;
	struct text manifest;
};

/* Harm to the members is no error. Call bundle_deinit() even after one. */
struct error *bundle_read(struct bundle *bundle, struct unpacker *unpacker);
void bundle_deinit(struct bundle *bundle);
