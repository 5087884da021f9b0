/* Somewhere for bytes to go. Embed one in whatever takes them. */
#pragma once

#include "base/file.h"

struct sink {
	struct error *(*write)(struct sink *sink, struct span bytes);
};

static inline struct error *sink_write(struct sink *sink, const void *bytes, size_t size)
{
	return size ? sink->write(sink, (struct span){ bytes, size }) : NULL;
}

struct error *sink_copy(struct sink *sink, struct file_part part);

/* XXH3, of 64 bits. */
struct error *hash_file_part(struct file_part part, uint64_t *ret);
