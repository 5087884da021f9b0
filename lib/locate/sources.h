/* The lines of source files, each of which is read once. */
#pragma once

#include "base/table.h"
#include "locate/locate.h"

struct source_file {
	const struct lookup *lookup; /* Two binaries may give one name to different files. */
	const char *path;
	struct source_text text;
	VEC(const char *) lines; /* none if it was not found */
};

/* A zeroed one is empty. */
struct sources {
	struct table files;
};

/* `path` is interned. The result lasts as long as `sources`. */
struct error *sources_find(struct sources *sources, struct lookup *lookup, const char *path,
			   const struct source_file **ret);

/* NULL unless it was sought. */
const struct source_file *sources_get(const struct sources *sources, const struct lookup *lookup,
				      const char *path);

void sources_deinit(struct sources *sources);

/* Lines count from 1. NULL if the file has no such line. */
static inline const char *source_line(const struct source_file *file, uint32_t line)
{
	return file && line - 1U < file->lines.len ? file->lines.data[line - 1] : NULL;
}
