/* Whole buffers in and out: compressed sections, MiniDebugInfo and kernel modules. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"
#include "base/text.h"

enum compression {
	COMPRESSION_NONE,
	COMPRESSION_ZLIB,
	COMPRESSION_ZSTD,
	COMPRESSION_XZ
};

/* By the first bytes of a file. gzip counts as zlib. */
enum compression compression_of(struct span start);

/* Appends to `out`. Reserving the size there first, if known, saves copying. More than `limit` is
 * an error. */
struct error *decompress(enum compression compression, struct span input, size_t limit,
			 struct text *out);
