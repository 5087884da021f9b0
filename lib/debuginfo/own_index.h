/* The index of an image that finds its frames itself. */
#pragma once

#include "debuginfo/source_index.h"

struct error *own_index_open(struct image *image, const struct naming *naming,
			     struct companions *companions, struct source_index **ret);
