/* What a compiler stores to tell the source file that it read from any other. */
#pragma once

#include "base/cursor.h"

enum checksum_kind {
	CHECKSUM_NONE,
	CHECKSUM_MD5,
	CHECKSUM_SHA1,
	CHECKSUM_SHA256,
	CHECKSUM_CONFLICT, /* one name stands for different files, so no text matches */
};

struct checksum {
	enum checksum_kind kind;
	uint8_t digest[32]; /* zero past its size */
};

/* Of no kind unless `digest` has the size of that kind, and is not all zeros. */
struct checksum checksum_from(enum checksum_kind kind, struct span digest);

/* Adds what another unit says of the same file. */
void checksum_join(struct checksum *known, struct checksum other);

/* Whether it is that of `text`, with line ends as they are, or as Unix or Windows has them. */
bool checksum_matches(const struct checksum *checksum, struct span text);
