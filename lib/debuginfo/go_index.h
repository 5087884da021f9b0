/* Lines and inline frames from Go's table of functions. */
#pragma once

#include "debuginfo/source_index.h"
#include "format/go/go_table.h"

/* The arguments are borrowed. */
struct error *go_index_open(const struct go_table *table, const struct naming *naming,
			    struct source_index **ret);
