/* The lines that a JIT compiler has put into its jitdump. */
#pragma once

#include "debuginfo/source_index.h"

/* The arguments are borrowed. */
struct error *jitdump_index_open(struct image *image, const struct naming *naming,
				 struct companions *companions, struct source_index **ret);
