/* What `perfsym symbolize` shows of an address. */
#pragma once

#include "locate/sources.h"
#include "render/writer.h"

struct source_cache {
	struct lookup *lookup;
	struct sources sources;
};

/* `sources` is NULL if their text is not wanted. */
void write_description_text(struct writer *out, const struct description *description,
			    struct source_cache *sources);
void write_description_json(struct writer *out, const struct description *description,
			    struct source_cache *sources);
