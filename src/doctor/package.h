/* The package that has a file's debug information, so that `doctor` names only one that exists. */
#pragma once

#include "base/build_id.h"
#include "base/text.h"

/* What apt knows of debug packages. A zeroed one is read when first needed. */
struct package_index {
	struct text lines; /* the name of each, and its build ids */
	bool is_read;
};

/* For who would rather wait now. */
void package_index_read(struct package_index *index);

/* The name of the package that apt has for this very build, if any, is appended to `name`. */
void find_debug_package(struct package_index *index, const struct build_id *id, struct text *name);

void package_index_deinit(struct package_index *index);
