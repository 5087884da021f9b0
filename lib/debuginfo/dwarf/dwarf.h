/* Lines and inline frames from DWARF. */
#pragma once

#include "debuginfo/source_index.h"

/* For an image whose read_section() gives DWARF. The arguments are borrowed. */
struct error *dwarf_index_open(struct image *image, const struct naming *naming,
			       struct companions *companions, struct source_index **ret);
