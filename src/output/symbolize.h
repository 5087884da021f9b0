/* What `perfsym symbolize` shows of an address. */
#pragma once

#include "base/table.h"
#include "locate/locate.h"
#include "output/writer.h"

/* Finds the text of source lines, and keeps the files. Only `binary` is to be set. */
struct source_cache {
	struct binary *binary;
	struct table files;
};

void source_cache_deinit(struct source_cache *cache);

/* `sources` is NULL if their text is not wanted. */
void write_description_text(struct writer *out, const struct description *description,
			    struct source_cache *sources);
void write_description_json(struct writer *out, const struct description *description,
			    struct source_cache *sources);
